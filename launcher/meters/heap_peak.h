/*
 * The most bytes that were live at once, and the stacks that held them then. Blocks are kept by the
 * thread that allocated them, since the window may forget one thread and keep the others.
 */
#ifndef METERS_HEAP_PEAK_H
#define METERS_HEAP_PEAK_H

#include "meters/heap_blocks.h"

enum {
	RETIRED_THREADS = 0 /* in place of a thread's id: all that have been retired */
};

struct heap_peak {
	GArray *stacks;	     /* by stack */
	GHashTable *holders; /* by thread id */
	double live, live_variance;
	double bytes, variance; /* at the peak */
	uint64_t peaks;		/* how often it has been set */
	double sum_of_peaks;	/* of each thread's own */
	/*
	 * The search starts anew when a thread is forgotten. The other threads had at most so many
	 * bytes live before that, so `bytes` is the peak only if it is no less.
	 */
	double earlier_bytes;
};

void heap_peak_init(struct heap_peak *peak);
void heap_peak_clear(struct heap_peak *peak);

/* The block must stay at its address until it is removed. */
void heap_peak_add(struct heap_peak *peak, pid_t tid, struct heap_block *block);
/* Ignores a block that was not added, or has been forgotten. */
void heap_peak_remove(struct heap_peak *peak, struct heap_block *block);
/* Takes what is live now as the peak, if it is more. */
void heap_peak_consider(struct heap_peak *peak);

void heap_peak_retire(struct heap_peak *peak, pid_t tid);
void heap_peak_forget(struct heap_peak *peak, pid_t tid);

void heap_peak_name(struct heap_peak *peak, struct stack_namer *namer);

#endif
