#include "runner/schedule.h"

#include "runner/profiled_runs.h"

struct schedule schedule_start(const struct store *store, const struct configuration *configuration)
{
	bool apart = profiled_runs_are_apart(store_result(store, configuration),
					     configuration->settings.profiles_apart);
	return (struct schedule){ store, configuration,
				  apart ? RUN_PROFILED : RUN_TIMED_AND_PROFILED };
}

static bool wants_run(const struct schedule *schedule, int threads)
{
	const struct configuration *configuration = schedule->configuration;
	if (schedule->purpose != RUN_PROFILED)
		return store_wants_run(schedule->store, configuration, threads);
	const struct point *point =
		result_point(store_result(schedule->store, configuration), threads);
	if (schedule->origins)
		return profiled_runs_want_origins(point);
	return profiled_runs_want_more(point, &configuration->settings,
				       configuration->settings.repeat);
}

static bool has_server_per_count(const struct configuration *configuration)
{
	return configuration->settings.load && configuration->server_takes_count;
}

static unsigned counts_in_a_pass(const struct configuration *configuration)
{
	return has_server_per_count(configuration) ? 1 : configuration->thread_counts->len;
}

static bool next_of_purpose(struct schedule *schedule)
{
	const struct configuration *configuration = schedule->configuration;
	unsigned counts = counts_in_a_pass(configuration);
	unsigned warm_ups = schedule->origins ? 0 : configuration->settings.warmup;
	/* Two passes' worth of steps visit every thread count, wherever they start. */
	for (unsigned step = 0; step < 2 * counts; step++) {
		unsigned pass = schedule->position / counts, place = schedule->position % counts;
		schedule->position++;
		schedule->is_warm_up = pass < warm_ups;
		bool downwards = !schedule->is_warm_up && (pass - warm_ups) % 2;
		schedule->threads =
			g_array_index(configuration->thread_counts, int,
				      schedule->server + (downwards ? counts - 1 - place : place));
		if (wants_run(schedule, schedule->threads))
			return true;
	}
	return false;
}

bool schedule_next(struct schedule *schedule)
{
	const struct configuration *configuration = schedule->configuration;
	bool warmed_up = schedule->position > 0;
	if (next_of_purpose(schedule))
		return true;
	if (schedule->purpose != RUN_PROFILED || schedule->origins)
		return false;
	schedule->purpose = RUN_TIMED;
	schedule->position =
		warmed_up ? configuration->settings.warmup * counts_in_a_pass(configuration) : 0;
	return next_of_purpose(schedule);
}

bool schedule_next_round(struct schedule *schedule)
{
	if (!schedule->configuration->settings.heap)
		return schedule_next(schedule);
	if (next_of_purpose(schedule))
		return true;
	if (schedule->purpose == RUN_PROFILED)
		*schedule =
			(struct schedule){ schedule->store, schedule->configuration, RUN_TIMED };
	return false;
}

void schedule_start_origins(struct schedule *schedule)
{
	*schedule = (struct schedule){ schedule->store, schedule->configuration, RUN_PROFILED,
				       .origins = true };
}

bool schedule_next_server(struct schedule *schedule)
{
	const struct configuration *configuration = schedule->configuration;
	unsigned next = schedule->server + 1;
	if (!has_server_per_count(configuration) || next == configuration->thread_counts->len)
		return false;
	*schedule = schedule_start(schedule->store, configuration);
	schedule->server = next;
	return true;
}

bool schedule_is_extra_run(const struct schedule *schedule)
{
	const struct configuration *configuration = schedule->configuration;
	return schedule->purpose == RUN_PROFILED && !schedule->is_warm_up &&
	       (schedule->origins || configuration->settings.profile_runs == PROFILE_RUNS_AUTO) &&
	       result_point(store_result(schedule->store, configuration), schedule->threads);
}

int schedule_runs_due(const struct store *store, const struct configuration *configuration)
{
	struct schedule schedule = schedule_start(store, configuration);
	int due = 0;
	for (guint i = 0; i < configuration->thread_counts->len; i++) {
		int threads = g_array_index(configuration->thread_counts, int, i);
		int missing = configuration->settings.repeat -
			      store_run_count(store, configuration, threads);
		if (schedule.purpose == RUN_PROFILED && wants_run(&schedule, threads))
			due += MAX(configuration->settings.profile_runs, 1);
		due += missing > 0 ? missing + configuration->settings.warmup : 0;
	}
	return due;
}
