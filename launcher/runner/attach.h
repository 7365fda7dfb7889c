/* The back end for a target that was running before we came, and runs on when we have left. */
#ifndef RUNNER_ATTACH_H
#define RUNNER_ATTACH_H

#include "runner/runner.h"

/* As `loop_run`. */
int attach_run(struct runner *runner, const struct session_request *request, GError **error);

#endif
