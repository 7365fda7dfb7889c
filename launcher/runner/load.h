/* The back end for a server under load: it attaches to `runner->server`, and runs the client once.
 */
#ifndef RUNNER_LOAD_H
#define RUNNER_LOAD_H

#include "runner/runner.h"

/* As `loop_run`. */
int load_run(struct runner *runner, const struct session_request *request, GError **error);

#endif
