/* One sample, from any sampler. */
#ifndef METERS_SAMPLE_H
#define METERS_SAMPLE_H

#include "symbolizer/symbolizer.h"

/* Why a sample was taken, which decides what it stands for. */
enum sample_cause {
	SAMPLE_ON_TIME,
	/*
	 * perf_event misses threads that live less than one period; the agent's timer catches them.
	 */
	SAMPLE_OF_YOUNG_THREAD,
	/* It stands in for the samples that were too deep for the kernel's copy. */
	SAMPLE_OF_DEEP_STACK,
	/* At a shorter period. In a brief process these replace all others; see brief_processes.h.
	 */
	SAMPLE_OF_BRIEF_PROCESS,
};

struct sample {
	enum sample_cause cause;
	uint64_t time;
	double weight;			 /* in periods */
	const struct snapshot *snapshot; /* NULL if the thread had no user state */
	const uint64_t *kernel_frames;	 /* innermost first */
	size_t kernel_depth;
};

#endif
