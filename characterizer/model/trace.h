/*
 * Feeds the trace to the models. The counts, the memory model and the stacks see all of it. The
 * costly models see bursts, which start as the whole of a thread's run and thin out as that grows.
 */
#ifndef CHARACTERIZER_MODEL_TRACE_H
#define CHARACTERIZER_MODEL_TRACE_H

#include "characterizer/model/block.h"
#include "characterizer/model/counts.h"

enum {
	/* Small enough to stay in the first-level cache. */
	TRACE_WORDS = 1536,
	MAX_ACCESSES = 4096, /* in a block */
	/* Blocks within so much code, with so few accesses each, need not check for room. */
	UNCHECKED_BYTES = 4096,
	UNCHECKED_ACCESSES = 14,
	/* Beside its accesses, a block writes its path and stack pointer; an end mark follows. */
	TRACE_SLACK = MAX_ACCESSES + 3 + UNCHECKED_BYTES * (UNCHECKED_ACCESSES + 2),
};

/* It is full beyond TRACE_WORDS. */
extern uint64_t trace[TRACE_WORDS + TRACE_SLACK];

/* Adds the trace up to `end` to a count set. `call_stack` must be that of its thread. */
void trace_consume(struct count_set *count_set, const uint64_t *end);
/* Brings the current count set's counts up to date, after which no path is referred to. */
void trace_settle(void);
/* The same, and the memory model too is brought up to date; there is no current count set after it.
 */
void trace_release(void);

#endif
