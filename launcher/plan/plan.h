/* What to run: the command line and the config, checked and expanded. */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "plan/configuration.h"

/*
 * Builds the plan from `[OPTIONS] [--] COMMAND...`, the config, SHUMAI_THREAD and SHUMAI_FILTER.
 * argv[0] is skipped. Every mistake is reported here, before anything runs or is written.
 */
struct plan *plan_from_arguments(int argc, char **argv, bool characterize, GError **error);
void plan_free(struct plan *plan);
typedef struct plan Plan;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

#endif
