/* Runs of `shumai-exec characterize`: the target under the Valgrind tool, and not natively. */
#ifndef RUNNER_CHARACTERIZE_CHARACTERIZE_H
#define RUNNER_CHARACTERIZE_CHARACTERIZE_H

#include "runner/runner.h"

/* If the configuration needs the tool: whether that is there, and can do what is asked. */
bool characterize_check(const struct plan *plan, const struct configuration *configuration,
			GError **error);

/* As `loop_run`. A program that calls shumai_run runs one round. */
int characterize_run(struct runner *runner, const struct session_request *request, GError **error);

#endif
