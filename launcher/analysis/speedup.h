/* Each thread count against the lowest one. */
#ifndef ANALYSIS_SPEEDUP_H
#define ANALYSIS_SPEEDUP_H

#include "base/json.h"

/* Sets each point's speed-up and efficiency, and the result's "scaling" with its fits. */
void speedup_derive(cJSON *result);

/* The lowest thread count that has a result, or NULL. */
cJSON *speedup_baseline(const cJSON *result);

#endif
