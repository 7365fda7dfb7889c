#include "runner/controls.h"

#include <fcntl.h>
#include <unistd.h>

#include "analysis/controls.h"
#include "analysis/measure.h"
#include "analysis/point.h"
#include "analysis/speedup.h"
#include "meters/bandwidth/peak_measure.h"
#include "runner/characterize/simulation.h"
#include "runner/control_helpers.h"
#include "runner/launch.h"
#include "runner/profiled_runs.h"
#include "store/environment.h"
#include "target/interrupts.h"

/* A pass has one run of each kind. Passes go on until the runs agree. */
enum {
	LEAST_PASSES = 2,
	MOST_PASSES = 5,
};

static const struct control_kind {
	const char *label;
	size_t list; /* in struct control_runs */
	enum helper_work work;
	bool has_all_threads;
} kinds[] = {
	{ "control alone", offsetof(struct control_runs, alone), HELPERS_REST },
	{ "control beside streaming", offsetof(struct control_runs, streaming), HELPERS_STREAM },
	{ "control without helpers", offsetof(struct control_runs, again), HELPERS_REST, true },
	{ "control beside computing", offsetof(struct control_runs, computing), HELPERS_COMPUTE },
};

enum {
	KINDS = G_N_ELEMENTS(kinds)
};

/* What to allow for before starting: a run beside helpers and a simulated one, in plain runs. */
static const double CONTROL_SLOWDOWN = 1.5, SIMULATION_SLOWDOWN = 12;
static const double PEAK_SECONDS = 6;

struct controls {
	struct runner *runner;
	const struct plan *plan;
	const struct configuration *configuration;
	struct store *store;
	struct progress *progress;
	const struct result *result;
	const struct point *baseline;
	gint64 deadline;
};

static double seconds_left(const struct controls *controls)
{
	return interrupts_seen()
		       ? 0
		       : (double)(controls->deadline - g_get_monotonic_time()) / G_USEC_PER_SEC;
}

static double longest_run(const struct point *point)
{
	double seconds = 0;
	FOR_EACH_TIMED_RUN(run, point)
		seconds = fmax(seconds, run->wall_seconds);
	return seconds;
}

/* The control runs for one point. */
struct series_of_runs {
	const struct controls *controls;
	const struct point *point;
	struct helpers *helpers;
	struct control_runs *runs;
	double growth; /* of the CPU time per unit of work, which they are to explain */
	int made;
	bool failed;
	double next_seconds; /* what the next run is expected to take */
};

/* The order turns with each pass, so that a drift of the machine falls on all alike. */
static const struct control_kind *next_kind(const struct series_of_runs *series)
{
	return &kinds[(series->made + series->made / KINDS) % KINDS];
}

static const struct point *next_point(const struct series_of_runs *series)
{
	return next_kind(series)->has_all_threads ? series->point : series->controls->baseline;
}

static bool keep_cost(void *context, int threads G_GNUC_UNUSED, struct run *run,
		      const struct run_profiles *profiles G_GNUC_UNUSED,
		      GError **error G_GNUC_UNUSED)
{
	struct series_of_runs *series = context;
	const struct controls *controls = series->controls;
	measure_derive_run(controls->result, next_point(series), run);
	double cost = run_cpu_per_work(controls->result, run);
	series->failed |= !run_succeeded(run) || !(cost > 0 && isfinite(cost));
	numbers_add(G_STRUCT_MEMBER_P(series->runs, next_kind(series)->list), cost);
	series->made++;
	run_free(run);
	return true;
}

static bool is_settled(const struct series_of_runs *series, int passes)
{
	if (passes < LEAST_PASSES)
		return false;
	struct control_findings found = controls_judge(series->runs, series->growth);
	return found.explained || (found.excluded && passes >= CONTROL_RUNS_TO_EXCLUDE);
}

/* Sets the helpers to work for the next run. False if there is to be none. */
static bool begin_run(void *context, int *threads)
{
	struct series_of_runs *series = context;
	const struct controls *controls = series->controls;
	int passes = series->made / KINDS;
	if (series->failed || passes == MOST_PASSES ||
	    seconds_left(controls) < series->next_seconds || is_settled(series, passes))
		return false;
	*threads = next_point(series)->threads;
	progress_begin_extra(controls->progress, controls->configuration, *threads,
			     next_kind(series)->label);
	helpers_set(series->helpers, next_kind(series)->work);
	return true;
}

/* One start of the target makes one run, or all of them as rounds of shumai_run. */
static void start_target(struct series_of_runs *series, int threads)
{
	const struct controls *controls = series->controls;
	struct session_request request = {
		controls->plan,
		controls->configuration,
		threads,
		open("/dev/null", O_WRONLY | O_CLOEXEC),
		keep_cost,
		begin_run,
		.context = series,
		.purpose = RUN_TIMED,
		.agent_need = profiled_runs_agent_need(next_point(series)),
	};
	g_autoptr(GError) error = NULL;
	gint64 start = g_get_monotonic_time();
	int before = series->made;
	series->failed |= launch_run(controls->runner, &request, &error) != 0;
	series->failed |= series->made == before;
	close(request.log_fd);
	series->next_seconds = fmax(series->next_seconds,
				    (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);
}

/* Without --pin and --limit-cpus the scheduler places the helpers, as it did the threads. */
static const int *helper_cpus(const struct controls *controls, int count)
{
	const struct configuration_cache *cache =
		runner_cache(controls->runner, controls->configuration, NULL);
	int taken = controls->baseline->threads;
	return cache && cache->cpus && taken + count <= (int)cache->cpus->len
		       ? &g_array_index(cache->cpus, int, taken)
		       : NULL;
}

static bool make_runs(const struct controls *controls, const struct point *point,
		      struct control_runs *into)
{
	const struct point *baseline = controls->baseline;
	double seconds = fmax(CONTROL_SLOWDOWN * longest_run(baseline), longest_run(point));
	if (seconds_left(controls) < LEAST_PASSES * KINDS * seconds)
		return false;
	g_autoptr(Helpers) helpers =
		helpers_new(into->helpers, helper_cpus(controls, into->helpers),
			    fmax(baseline->metrics.peak_memory, 0));
	if (!helpers)
		return false;
	double growth = point_cpu_per_work(controls->result, point) /
			point_cpu_per_work(controls->result, baseline);
	struct series_of_runs series = { controls, point,  helpers,
					 into,	   growth, .next_seconds = seconds };
	for (int threads; begin_run(&series, &threads);)
		start_target(&series, threads);
	return !series.failed && !interrupts_seen() && series.made >= LEAST_PASSES * KINDS;
}

static double simulate_bytes_per_work(struct controls *controls, const struct point *point)
{
	const struct run *run = point_typical_run(point);
	double cpu_seconds = fmax(longest_run(controls->baseline), point->metrics.time.cpu);
	if (!g_str_equal(controls->configuration->settings.bandwidth, "auto") ||
	    seconds_left(controls) < SIMULATION_SLOWDOWN * cpu_seconds)
		return NAN;
	progress_begin_extra(controls->progress, controls->configuration, point->threads,
			     "simulating the memory traffic");
	struct session_request request = { controls->plan, controls->configuration,
					   point->threads };
	return simulation_bandwidth(controls->runner, &request, run, seconds_left(controls)) /
	       measure_speed(controls->result, run->result);
}

/* The cached peak, or else a new measurement. */
static double find_peak(struct controls *controls, const struct point *point, int threads)
{
	struct bandwidth_metrics bandwidth;
	model_init(bandwidth_metrics, &bandwidth);
	bandwidth.rates.total = 0;
	bandwidth_add_peak(&bandwidth, threads);
	if (isfinite(comparable_peak(&bandwidth)) || seconds_left(controls) < PEAK_SECONDS)
		return comparable_peak(&bandwidth);
	progress_begin_extra(controls->progress, controls->configuration, point->threads,
			     "measuring the peak bandwidth");
	struct peak peak;
	if (!peak_measure_one(environment_machine(), threads, &peak) || peak.disturbed)
		return NAN;
	return fmax(peak.read, fmax(peak.write, peak.triad));
}

static bool lost_to_memory(const struct point *point)
{
	FOR_EACH(bottleneck, point->scaling.bottlenecks) {
		if (bottleneck->kind == BOTTLENECK_MEMORY)
			return true;
	}
	return false;
}

/* Thread counts beyond the CPUs have the same helpers, so they share their control runs. */
static const struct control_runs *made_already(const struct result *result, int helpers)
{
	FOR_EACH(point, result->points) {
		if (point->controls.helpers == helpers)
			return &point->controls;
	}
	return NULL;
}

static bool control_point(struct controls *controls, const struct point *point, GError **error)
{
	struct control_runs runs;
	model_init(control_runs, &runs);
	runs.helpers = controls_helper_count(controls->result, point);
	const struct control_runs *made = made_already(controls->result, runs.helpers);
	if (made)
		model_assign(control_runs, &runs, made);
	bool written = !(made || make_runs(controls, point, &runs)) ||
		       store_set_controls(controls->store, controls->configuration, point->threads,
					  &runs, error);
	model_clear(control_runs, &runs);
	return written;
}

static bool add_bandwidth(struct controls *controls, const struct point *point, GError **error)
{
	struct control_runs runs;
	model_init(control_runs, &runs);
	model_assign(control_runs, &runs, &point->controls);
	bool is_measured = isfinite(point->metrics.bandwidth.rates.total);
	if (!is_measured)
		runs.simulated_bytes = simulate_bytes_per_work(controls, point);
	if (is_measured || isfinite(runs.simulated_bytes))
		runs.peak = find_peak(controls, point, controls->baseline->threads + runs.helpers);
	bool written = store_set_controls(controls->store, controls->configuration, point->threads,
					  &runs, error);
	model_clear(control_runs, &runs);
	return written;
}

/* A shard that lacks the lowest thread count has another baseline than the merged result. */
static bool can_run(const struct controls *controls)
{
	const struct plan *plan = controls->plan;
	const struct settings *settings = &controls->configuration->settings;
	return !settings->no_explain && !plan->characterize && !plan->pid &&
	       plan->rank_count <= 1 && controls->baseline && settings->threads->len &&
	       controls->baseline->threads == g_array_index(settings->threads, int, 0);
}

static bool may_help(const struct controls *controls, const struct point *point)
{
	return !point->controls.helpers && controls_may_help(controls->result, point);
}

/* The highest thread count comes first, since the budget may not last for all. */
static bool control_points(struct controls *controls, GError **error)
{
	const struct point_list *points = &controls->result->points;
	const struct point *memory_bound = NULL;
	for (unsigned i = points->len; i-- > 0;) {
		const struct point *point = points->items[i];
		if (!may_help(controls, point) || !controls_are_needed(point))
			continue;
		if (!control_point(controls, point, error))
			return false;
		if (!memory_bound && lost_to_memory(point))
			memory_bound = point;
	}
	return !memory_bound || add_bandwidth(controls, memory_bound, error);
}

bool controls_run(struct runner *runner, const struct plan *plan,
		  const struct configuration *configuration, struct store *store,
		  struct progress *progress, GError **error)
{
	/* A control is one thread of the target beside our own, which a loaded server is not. */
	if (configuration->settings.load)
		return true;
	const struct result *result = store_result(store, configuration);
	struct controls controls = {
		runner, plan, configuration, store, progress, result, speedup_baseline(result),
	};
	bool any = false;
	FOR_EACH(point, result->points)
		any |= can_run(&controls) && may_help(&controls, point);
	if (!any || interrupts_seen())
		return true;
	controls.deadline = g_get_monotonic_time() +
			    (gint64)(store_budget_left(store, configuration) * G_USEC_PER_SEC);
	return store_explain(store, configuration, error) && control_points(&controls, error);
}
