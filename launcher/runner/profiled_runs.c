#include "runner/profiled_runs.h"

enum {
	ENOUGH_SAMPLES = 500
};

bool profiled_runs_are_apart(const struct result *result, bool planned)
{
	FOR_EACH(point, result->points) {
		FOR_EACH(run, point->runs)
			return !(run_is_timed(run) && run->profiled);
	}
	return planned;
}

bool profiled_runs_want_more(const struct point *point, const struct settings *settings, int most)
{
	int finished = 0;
	double samples = 0;
	bool failed = false;
	for (unsigned i = 0; point && i < point->runs.len; i++) {
		const struct run *run = point->runs.items[i];
		if (run_is_timed(run) || run->failure_code == FAILURE_INTERRUPTED)
			continue;
		finished++;
		samples += fmax(run->profile.samples, 0);
		failed |= !run_succeeded(run);
	}
	if (settings->profile_runs >= 0)
		return finished < settings->profile_runs;
	return !finished ||
	       (settings->frequency && !failed && samples < ENOUGH_SAMPLES && finished < most);
}

static bool lacks_origins(const struct run *run)
{
	/* Of the CPU time; less is not worth another run. */
	const double least_share = 0.02;
	FOR_EACH(object, run->sharing) {
		if (object->dynamic && object->share >= least_share)
			return true;
	}
	FOR_EACH(lock, run->contention.locks) {
		if (lock->exclusive && lock->address && !lock->named &&
		    lock->slept + lock->spun + lock->calls >= least_share * run->metrics.time.cpu)
			return true;
	}
	return false;
}

bool profiled_runs_want_origins(const struct point *point)
{
	if (!point || point_origin_run(point))
		return false;
	FOR_EACH_PROFILED_RUN(run, point) {
		if (!run_is_timed(run) && run_succeeded(run) && lacks_origins(run))
			return true;
	}
	return false;
}

double profiled_runs_samples(const struct point *point, double *seconds)
{
	double samples = *seconds = 0;
	FOR_EACH_PROFILED_RUN(run, point) {
		samples += fmax(run->profile.samples, 0);
		*seconds += fmax(run->wall_seconds, 0);
	}
	return samples;
}

/* The runs must agree: a program may mark, or start threads, only now and then. */
enum agent_need profiled_runs_agent_need(const struct point *point)
{
	enum agent_need need = AGENT_NEEDLESS_ALONE;
	if (!point || !point_was_profiled(point))
		return AGENT_NEEDED;
	FOR_EACH_PROFILED_RUN(run, point)
		need = run->failure_code == FAILURE_INTERRUPTED ? need : MIN(need, run->unmarked);
	FOR_EACH_PROFILED_RUN(run, point) {
		if (run_succeeded(run))
			return need;
	}
	return AGENT_NEEDED;
}
