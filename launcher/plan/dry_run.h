/* What --dry-run shows. */
#ifndef PLAN_DRY_RUN_H
#define PLAN_DRY_RUN_H

#include "plan/plan.h"

#include <stdio.h>

/* Each configuration with its options, and for each thread count a line that a shell could run. */
void dry_run_print(const struct plan *plan, FILE *out);

#endif
