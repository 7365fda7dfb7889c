/* The machine and the program that a result came from: its "env". */
#ifndef RESULTS_ENVIRONMENT_H
#define RESULTS_ENVIRONMENT_H

#include "plan/plan.h"

/*
 * Never fails: what cannot be found out is null. The machine, each binary and each repository are
 * looked at once per process, so call it before the first run.
 */
cJSON *environment_describe(const struct plan *plan, const struct configuration *configuration);

#endif
