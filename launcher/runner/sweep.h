/* The main job: every run of a plan, stored as it finishes, and then the summary and the report. */
#ifndef RUNNER_SWEEP_H
#define RUNNER_SWEEP_H

#include "plan/plan.h"

/* Returns the exit status. */
int sweep_run(const struct plan *plan, GError **error);

#endif
