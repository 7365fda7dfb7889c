#include "runner/schedule.h"

bool schedule_next(struct schedule *schedule)
{
	const struct configuration *configuration = schedule->configuration;
	unsigned counts = configuration->thread_counts->len;
	unsigned warm_ups = configuration->settings.warmup;
	/* Two passes' worth of steps visit every thread count, wherever they start. */
	for (unsigned step = 0; step < 2 * counts; step++) {
		unsigned pass = schedule->position / counts, place = schedule->position % counts;
		schedule->position++;
		schedule->is_warm_up = pass < warm_ups;
		bool downwards = !schedule->is_warm_up && (pass - warm_ups) % 2;
		schedule->threads = g_array_index(configuration->thread_counts, int,
						  downwards ? counts - 1 - place : place);
		if (store_wants_run(schedule->store, configuration, schedule->threads))
			return true;
	}
	return false;
}

int schedule_runs_due(const struct store *store, const struct configuration *configuration)
{
	int due = 0;
	for (guint i = 0; i < configuration->thread_counts->len; i++) {
		int threads = g_array_index(configuration->thread_counts, int, i);
		int missing = configuration->settings.repeat -
			      store_run_count(store, configuration, threads);
		due += missing > 0 ? missing + configuration->settings.warmup : 0;
	}
	return due;
}
