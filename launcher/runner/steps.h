/* The `setup` and `teardown` commands. */
#ifndef RUNNER_STEPS_H
#define RUNNER_STEPS_H

#include "runner/runner.h"

/* Runs the command, if there is one, with the target's environment, folder and log. */
bool step_run(const struct session_request *request, const char *key, const char *command,
	      GError **error);

#endif
