/* The change in the result between the runs of two points. */
#ifndef ANALYSIS_CHANGE_H
#define ANALYSIS_CHANGE_H

#include "analysis/measure.h"
#include "analysis/statistics.h"

struct change {
	struct estimate ratio;	 /* of the second point's result to the first's */
	double cpu_wait_removed; /* the share of the runs' time that was not counted */
};

/* The interval misses with probability `alpha`. If `paired`, the points' Nth runs were one round.
 */
struct change change_between(enum measure_kind measure, const cJSON *const points[2], bool paired,
			     double alpha);

#endif
