/* What follows from the runs of one point: statistics, and the means of their metrics. */
#ifndef ANALYSIS_POINT_H
#define ANALYSIS_POINT_H

#include "analysis/statistics.h"
#include "model/result.h"

/* Each run must have its `result`. Clears the speed-up, which speedup_derive sets. */
void point_derive(const struct result *result, struct point *point);

/* The results of the successful timed runs, in the order in which they ran. */
GArray *point_values(const struct point *point);
struct estimate point_median(const struct point *point);
/* The timed runs' CPU seconds per operation, unit of score or run: whichever the result measures
 * work in. */
double point_cpu_per_work(const struct result *result, const struct point *point);
double run_cpu_per_work(const struct result *result, const struct run *run);

#endif
