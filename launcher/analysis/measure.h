/* What a run's result is: its score, else its operations per second, else its window's length. */
#ifndef ANALYSIS_MEASURE_H
#define ANALYSIS_MEASURE_H

#include "model/result.h"

/* The operations in a run: those that the user stated, else those that the target counted. */
double run_operations(const struct result *result, const struct point *point,
		      const struct run *run);

/* Whether the result is a rate of operations or calls that were counted, and not stated. */
bool measure_is_counted(const struct result *result);
/* Whether it is a rate of calls that could be shares of a fixed work, for all that the runs show.
 */
bool measure_may_count_shares(const struct result *result);

/* What followed the first timed run's score, such as "k" or "ms"; NULL if no run tells. */
const char *measure_score_scale(const struct result *result);
/* Whether something else followed this run's, so that the two numbers cannot be compared. */
bool run_changes_scale(const struct result *result, const struct run *run);

/* Sets the result's measure and unit, and each run's result or the reason for none. */
void measure_derive(struct result *result);
/* The same for one run, which need not be among the point's. */
void measure_derive_run(const struct result *result, const struct point *point, struct run *run);

/*
 * The time in which the run did its work: the window's length, except for calls of a function.
 * Their rate includes the time between them, or it would pass for a throughput that was never
 * reached.
 */
double run_seconds(const struct result *result, const struct run *run);

/* A result as work per second, in some unit: higher is better. */
double measure_speed(const struct result *result, double value);

#endif
