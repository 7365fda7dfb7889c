/* The diagnosis, in plain words. */
#ifndef ANALYSIS_FINDING_H
#define ANALYSIS_FINDING_H

#include "model/result.h"

enum outcome {
	OUTCOME_SCALES,
	OUTCOME_LOSES,
	OUTCOME_NOISY,
};

/* Sets `finding` in the point's `scaling`: a headline, then an entry for each bottleneck. */
void finding_derive(struct point *point, const struct point *baseline, enum outcome outcome);

/* The point whose finding a report leads with, or NULL: the highest that fits the CPUs. */
const struct point *finding_lead(const struct result *result);

/* Where the working threads of a point wait, if that is much of their time; else NULL. */
char *finding_of_waits(const struct result *result, const struct point *point);

#endif
