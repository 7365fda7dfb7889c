/* Narrows a plan to the part that runs here. */
#ifndef PLAN_SELECTION_H
#define PLAN_SELECTION_H

#include "plan/types.h"

/*
 * Applies SHUMAI_FILTER, SHUMAI_THREAD and the shard, in that order. To leave nothing is an error.
 */
bool selection_apply(struct plan *plan, GError **error);

#endif
