/* Each thread count against the lowest one. */
#ifndef ANALYSIS_SPEEDUP_H
#define ANALYSIS_SPEEDUP_H

#include "model/result.h"

/* Sets each point's speed-up and efficiency, and the result's `scaling` with its fits. */
void speedup_derive(struct result *result);

/* The lowest thread count that has a result, or NULL. */
struct point *speedup_baseline(const struct result *result);

#endif
