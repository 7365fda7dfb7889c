/* Loops that stream through memory as fast as the architecture allows. */
#ifndef METERS_BANDWIDTH_KERNELS_H
#define METERS_BANDWIDTH_KERNELS_H

#include <stdbool.h>
#include <stddef.h>

enum {
	KERNEL_LINE = 64,
	KERNEL_CHUNK = 4 * KERNEL_LINE,
	KERNEL_MOST_STREAMS = 8,
	/* A buffer is page-aligned, holds doubles that are 1, and has a multiple of this size. */
	KERNEL_GRAIN = 3 * KERNEL_MOST_STREAMS * KERNEL_CHUNK,
};

enum kernel_kind {
	KERNEL_READ,
	KERNEL_WRITE,
	KERNEL_TRIAD, /* a = b + s * c, over the buffer's thirds */
	KERNEL_KINDS,
};

/* Which way is fastest differs from CPU to CPU, so all are tried. */
struct kernel_style {
	int streams;	  /* the places in each array that advance together */
	bool past_caches; /* stores need not read their line first */
};

/* Moves every line of the buffer once. One load fetches a line, so reading makes no more. */
typedef void kernel(char *buffer, size_t bytes, struct kernel_style style);

/* KERNEL_KINDS of them, with the widest vectors that this CPU has. */
kernel *const *kernels_for_this_cpu(void);

#endif
