/* How the time that functions spend blocked differs between two points, at equal work. */
#ifndef ANALYSIS_WAIT_GROWTH_H
#define ANALYSIS_WAIT_GROWTH_H

#include "analysis/change.h"

/*
 * Lists the own functions whose waits moved, the largest move first, provided that the blocked time
 * moved by more than it varies between runs. The wait and idle profiles must be loaded.
 */
void wait_growth_describe(struct moved_function_list *into, const struct point_pair *points);

#endif
