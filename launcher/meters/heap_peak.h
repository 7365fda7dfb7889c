/* The most bytes that were live at once, and the stacks that held them then. */
#ifndef METERS_HEAP_PEAK_H
#define METERS_HEAP_PEAK_H

#include "meters/heap_blocks.h"

struct heap_peak {
	GArray *stacks; /* by stack */
	double live, live_variance;
	double bytes, variance; /* at the peak */
	uint64_t peaks;		/* how often it has risen */
};

void heap_peak_init(struct heap_peak *peak);
void heap_peak_clear(struct heap_peak *peak);

/* `sign` is 1 for a sampled block that is allocated, and -1 for one that is freed. */
void heap_peak_change(struct heap_peak *peak, const struct heap_block *block, int sign);
/* Takes what is live now as the peak, if it is more. */
void heap_peak_consider(struct heap_peak *peak);
void heap_peak_name(struct heap_peak *peak, struct stack_namer *namer);

#endif
