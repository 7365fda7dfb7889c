/* The change in the result between the runs of two points. */
#ifndef ANALYSIS_CHANGE_H
#define ANALYSIS_CHANGE_H

#include "analysis/statistics.h"
#include "model/result.h"

/* One thread count of one configuration: the base's, then the new one's. */
struct point_pair {
	const struct result *result[2];
	const struct point *point[2];
};

struct change {
	struct estimate ratio;	 /* of the second point's result to the first's */
	double cpu_wait_removed; /* the share of the runs' time that was not counted */
};

/* The interval misses with probability `alpha`. `paired`: the Nth runs were one round. */
struct change change_between(const struct point_pair *pair, bool paired, double alpha);

#endif
