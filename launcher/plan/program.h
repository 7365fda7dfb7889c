/* The files that a configuration's command names. */
#ifndef PLAN_PROGRAM_H
#define PLAN_PROGRAM_H

#include "plan/plan.h"

/*
 * The absolute path of the program, as execvp would find it with the configuration's PATH and
 * working folder. On failure, error_exit_status gives the status that a shell would.
 */
char *program_find(const struct configuration *configuration, int threads, GError **error);
/* The same for another command of the configuration. */
char *program_of(const struct configuration *configuration, int threads, GStrv command,
		 GError **error);

/* Where that program only starts another, as in `numactl -N0 ./bench`: the other. Else NULL. */
char *program_behind_wrapper(const struct configuration *configuration, int threads);

/* Whether every working folder and program of the plan exists, unless a `setup` may make it. */
bool program_check_all(const struct plan *plan, GError **error);

#endif
