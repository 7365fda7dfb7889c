/* The back end for a target that we start. */
#ifndef RUNNER_LAUNCH_H
#define RUNNER_LAUNCH_H

#include "runner/runner.h"

/* As `loop_run`. */
int launch_run(struct runner *runner, const struct session_request *request, GError **error);

#endif
