/* --bandwidth simulate: DRAM bytes from a run under the tool, over the time of a native run. */
#ifndef RUNNER_CHARACTERIZE_SIMULATION_H
#define RUNNER_CHARACTERIZE_SIMULATION_H

#include "runner/session.h"

/*
 * Runs the request's configuration once at its thread count, with no output. Returns what
 * `simulation_apply` needs, which may be the reason why there is no figure. NULL is an error that
 * should stop the sweep. Of the request's callbacks, only the heartbeat is used.
 */
cJSON *simulation_run(struct runner *runner, const struct session_request *request, GError **error);

/* Sets "bandwidth" in the finished record of a native run, or the reason why it cannot. */
void simulation_apply(const cJSON *simulation, cJSON *run);

#endif
