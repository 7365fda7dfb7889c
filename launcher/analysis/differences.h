/* What else differs between two results. Each array of two holds the base's, then the new one's. */
#ifndef ANALYSIS_DIFFERENCES_H
#define ANALYSIS_DIFFERENCES_H

#include "base/json.h"

/* Appends {key, base, new} for each fact of the environment or config that the list lacks. */
void differences_of_provenance(cJSON *list, const cJSON *const results[2]);

/*
 * Appends {name, base, new, change} for the counters that moved by more than they vary between
 * runs, the largest move first. Where the result is a rate, they are per operation.
 */
void differences_of_counters(cJSON *list, const cJSON *const results[2],
			     const cJSON *const points[2]);

#endif
