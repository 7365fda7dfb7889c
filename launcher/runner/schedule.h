/* The order of one configuration's runs. */
#ifndef RUNNER_SCHEDULE_H
#define RUNNER_SCHEDULE_H

#include "store/store.h"

/*
 * Warm-ups come first. Then each pass gives every thread count one run, alternately upwards and
 * downwards, so that a drift of the machine falls on all alike instead of looking like a trend.
 */
struct schedule {
	const struct store *store;
	const struct configuration *configuration;
	unsigned position;
	int threads;
	bool is_warm_up;
};

/* Sets `threads` and `is_warm_up`. False when no run is left. */
bool schedule_next(struct schedule *schedule);

/* How many runs the configuration still needs, not counting those that --precision may add. */
int schedule_runs_due(const struct store *store, const struct configuration *configuration);

#endif
