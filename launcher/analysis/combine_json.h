/* Means and sums of like-shaped JSON values, member by member. */
#ifndef ANALYSIS_COMBINE_JSON_H
#define ANALYSIS_COMBINE_JSON_H

#include "base/json.h"

enum combination {
	COMBINE_MEAN, /* of the values that were measured */
	COMBINE_SUM,  /* null if any part is null, since it would be too low */
	COMBINE_MIN,
	COMBINE_MAX,
};

/*
 * Sets `key` of `into` from that member of each of `parents` (cJSON objects; `into` may be one).
 * Members named "min" and "max" combine as their names say. Of texts and arrays, the first is kept.
 */
void combine_member(cJSON *into, const GPtrArray *parents, const char *key, enum combination how);

/* The member `key` of each parent that has one, as a list that borrows them. */
GPtrArray *members_of_each(const GPtrArray *parents, const char *key);

/* The sample of the numbers under `key`. */
GArray *numbers_of_each(const GPtrArray *parents, const char *key);

#endif
