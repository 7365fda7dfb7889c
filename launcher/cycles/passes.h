/* What a timing session gathers. It holds no pointers, so that a child process can fill it. */
#ifndef CYCLES_PASSES_H
#define CYCLES_PASSES_H

#include <stdint.h>

enum {
	MAX_SIZES = 6,
	MAX_PASSES = 2000,
};

/* Many timings of one thing, in ticks. */
struct ensemble {
	double minimum;
	double max_deviation;
	double variance;
};

/* A pass is short enough for the clock speed to hold. Entry i ran (i + 1) * step repetitions. */
struct pass {
	struct ensemble nothing;
	struct ensemble function[MAX_SIZES];
	struct ensemble additions[MAX_SIZES];
	struct ensemble multiplications[MAX_SIZES];
};

struct passes {
	int count;
	int sizes;   /* of the function; the chains always have MAX_SIZES */
	int samples; /* in each of its ensembles */
	uint64_t function_step, additions_step, multiplications_step;
	double multiplications_cycles; /* per repetition, as the PMU counted them; NAN without one
					*/
	double ticks_per_second;
	struct pass each[MAX_PASSES];
};

#endif
