/* Options that contradict each other, or that would do nothing as they stand. */
#ifndef PLAN_CONFLICTS_H
#define PLAN_CONFLICTS_H

#include "plan/benchmark.h"

bool conflicts_check(const struct settings *settings, const struct benchmark *benchmark,
		     const struct plan *plan, GError **error);

#endif
