/* What a run's result is: its score, else its operations per second, else its window's length. */
#ifndef ANALYSIS_MEASURE_H
#define ANALYSIS_MEASURE_H

#include "model/result.h"

/* The operations in a run: those that the user stated, else those that the target counted. */
double run_operations(const struct result *result, const struct point *point,
		      const struct run *run);

/* Sets the result's measure and unit, and each run's result or the reason for none. */
void measure_derive(struct result *result);

/* A result as work per second, in some unit: higher is better. */
double measure_speed(const struct result *result, double value);

#endif
