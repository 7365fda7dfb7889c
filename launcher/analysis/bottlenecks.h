/* Names what one thread count lost its speed-up to, and what a fix would gain. */
#ifndef ANALYSIS_BOTTLENECKS_H
#define ANALYSIS_BOTTLENECKS_H

#include "analysis/causes/diagnosis.h"

/* Lets each cause claim its part, and leaves in `scaling` those worth reading, largest first. */
void bottlenecks_find(struct diagnosis *diagnosis);

#endif
