/* --bandwidth simulate: DRAM bytes from a run under the tool, over the time of a native run. */
#ifndef RUNNER_CHARACTERIZE_SIMULATION_H
#define RUNNER_CHARACTERIZE_SIMULATION_H

#include "model/model.h"
#include "runner/runner.h"
#include "store/store.h"

/*
 * Runs the request's configuration once for each thread count that needs a run, with no output.
 * Returns what they found, which is nothing unless the configuration asks for a simulation. NULL is
 * an error that should stop the sweep. The request needs no callbacks.
 */
GPtrArray *simulations_run(struct runner *runner, const struct session_request *request,
			   const struct store *store, GError **error);

/* Sets the bandwidth of a finished native run, or the reason why it is not known. */
void simulations_apply(const GPtrArray *simulations, int threads, struct run *run);

/*
 * Simulates the request's thread count unasked, for at most `timeout` seconds. Returns the bytes
 * per second of the native run, or NAN if anything is in the way.
 */
double simulation_bandwidth(struct runner *runner, const struct session_request *request,
			    const struct run *native, double timeout);

#endif
