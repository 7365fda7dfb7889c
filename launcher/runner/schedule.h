/* The order of one configuration's runs. */
#ifndef RUNNER_SCHEDULE_H
#define RUNNER_SCHEDULE_H

#include "runner/runner.h"
#include "store/store.h"

/*
 * Warm-ups come first, and then the profiled runs, which show what the timed ones need. Each pass
 * gives every thread count one run, alternately upwards and downwards, so that a drift of the
 * machine falls on all alike instead of looking like a trend.
 */
struct schedule {
	const struct store *store;
	const struct configuration *configuration;
	enum run_purpose purpose;
	bool origins; /* the profiled runs with origins have begun */
	unsigned position;
	int threads;
	bool is_warm_up;
	unsigned server; /* where each thread count has a server of its own: the place of the count
			  */
};

struct schedule schedule_start(const struct store *store,
			       const struct configuration *configuration);
/* Sets `purpose`, `threads` and `is_warm_up`. False when no run is left. */
bool schedule_next(struct schedule *schedule);
/*
 * The same for a process that runs rounds. The library of --heap cannot be unloaded, so there this
 * is false after the last profiled round: the timed ones get a new process, with its own warm-ups.
 */
bool schedule_next_round(struct schedule *schedule);
/*
 * Call it after the last run. Recording where heap blocks are made slows the allocator, so only a
 * thread count with contention there gets one further profiled run that does. This moves on to
 * those.
 */
void schedule_start_origins(struct schedule *schedule);
/* A server that takes the thread count serves all runs of one count. This moves on to the next. */
bool schedule_next_server(struct schedule *schedule);

/* Whether this is a profiled run beyond the first, which `schedule_runs_due` cannot foresee. */
bool schedule_is_extra_run(const struct schedule *schedule);
/* How many runs the configuration still needs, at the least. */
int schedule_runs_due(const struct store *store, const struct configuration *configuration);

#endif
