/* Where the speed-up went that each thread count lost against the lowest one. */
#ifndef ANALYSIS_SCALING_H
#define ANALYSIS_SCALING_H

#include "model/result.h"

/* Sets each point's `scaling`. The result must be derived, with its CPU and wait trees loaded. */
void scaling_explain(struct result *result);

#endif
