/* Which profiles a point has, and what their weights stand for. */
#ifndef REPORT_PROFILE_LIST_H
#define REPORT_PROFILE_LIST_H

#include "flamegraph/exchange.h"
#include "model/result.h"

/* It borrows from the point. */
struct listed_profile {
	const struct profile *profile;
	const char *key; /* "cpu", "wait", "idle", "region", or the name of another kind */
	struct profile_meaning meaning; /* without a title */
};

/* An array of struct listed_profile, with the CPU profile first. */
GArray *profile_list(const struct point *point);

#endif
