#include "analysis/warnings.h"

#include "analysis/evidence.h"
#include "analysis/measure.h"
#include "analysis/point.h"
#include "analysis/speedup.h"

/* The point at which a metric is largest. A warning is given once, with that value. */
struct worst {
	double value;
	const struct point *point;
};

static struct worst find_worst(const struct result *result,
			       double (*metric)(const struct result *, const struct point *))
{
	struct worst worst = { 0 };
	FOR_EACH(point, result->points) {
		double value = metric(result, point);
		if (value > worst.value)
			worst = (struct worst){ value, point };
	}
	return worst;
}

static double threads_beyond_cpus(const struct result *result, const struct point *point)
{
	return point->threads - point_usable_cpus(result, point);
}

static void warn_of_too_many_threads(struct result *result)
{
	struct worst worst = find_worst(result, threads_beyond_cpus);
	if (worst.point)
		warnings_add(&result->warnings, WARNING_TOO_MANY_THREADS,
			     "more threads (%d) than usable CPUs (%.3g): they take turns",
			     worst.point->threads, point_usable_cpus(result, worst.point));
}

static double threads_seen(const struct point *point)
{
	double most = NAN;
	FOR_EACH(run, point->runs)
		most = fmax(most, run_succeeded(run) ? run->threads_seen : NAN);
	return most;
}

static double threads_missing(const struct result *result, const struct point *point)
{
	return point_workers(result, point) - threads_seen(point);
}

/* Helper threads are common, so extra threads are suspect only if every count saw as many. */
static bool thread_count_is_fixed(const struct result *result)
{
	g_autoptr(GArray) seen = sample_new();
	FOR_EACH(point, result->points)
		sample_add(seen, threads_seen(point));
	struct description description = sample_describe(seen);
	return seen->len > 1 && description.min == description.max;
}

static bool thread_count_matters(const struct result *result)
{
	const struct point *baseline = speedup_baseline(result);
	struct point_evidence base, own;
	if (!baseline || !evidence_of(&base, result, baseline))
		return false;
	FOR_EACH(point, result->points) {
		if (evidence_of(&own, result, point) && evidence_count_matters(&base, &own))
			return true;
	}
	return false;
}

static void warn_of_ignored_count(struct result *result)
{
	struct worst worst = find_worst(result, threads_missing);
	if (!(worst.point && threads_seen(worst.point) == 1) && thread_count_matters(result))
		return;
	const char *remedy = evidence_is_given_count(result)
				     ? "check the option that gets {threads}, and that the input "
				       "is large enough to be divided"
				     : "pass it with {threads}, or read SHUMAI_THREAD_CNT";
	if (worst.point)
		warnings_add(
			&result->warnings, WARNING_THREAD_COUNT_IGNORED,
			"the target seems to ignore the thread count: %.0f were asked for and %.0f "
			"seen; %s",
			point_workers(result, worst.point), threads_seen(worst.point), remedy);
	else if (thread_count_is_fixed(result))
		warnings_add(&result->warnings, WARNING_THREAD_COUNT_IGNORED,
			     "the target may ignore the thread count: as many threads were seen at "
			     "each; %s",
			     remedy);
}

/* How many processes had at least `count` threads. */
static int processes_with_threads(const struct run *run, int count)
{
	g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
	int processes = 0;
	FOR_EACH(thread, run->threads) {
		void *pid = GINT_TO_POINTER(thread->pid);
		int seen = GPOINTER_TO_INT(g_hash_table_lookup(threads, pid)) + 1;
		g_hash_table_insert(threads, pid, GINT_TO_POINTER(seen));
		processes += seen == count;
	}
	return processes;
}

static void warn_of_nested_threads(struct result *result)
{
	const struct point *baseline = speedup_baseline(result);
	struct point_evidence base, own;
	if (!baseline || result->plan.counts_clients || !evidence_of(&base, result, baseline))
		return;
	FOR_EACH(point, result->points) {
		double ideal = point->summary.ideal;
		if (!(ideal >= 2) || !evidence_of(&own, result, point))
			continue;
		int working = evidence_working_threads(&own);
		if (working < MAX(1, evidence_working_threads(&base)) * ideal * ideal ||
		    processes_with_threads(own.run, point->threads) < 2)
			continue;
		warnings_add(&result->warnings, WARNING_NESTED_THREADS,
			     "%d threads worked where %d were asked for: if {threads} counts "
			     "processes, each of them also got that count in OMP_NUM_THREADS and "
			     "its relatives; start the command with `env OMP_NUM_THREADS=1`",
			     working, point->threads);
		return;
	}
}

static double busy_share(G_GNUC_UNUSED const struct result *result, const struct point *point)
{
	return point->metrics.machine.busy;
}

static double stolen_share(G_GNUC_UNUSED const struct result *result, const struct point *point)
{
	return point->metrics.machine.stolen;
}

static void warn_of_disturbances(struct result *result)
{
	double busy = find_worst(result, busy_share).value;
	/* To one rank, the other ranks on its host look like other programs. */
	if (busy > 0.1 && !result->plan.rank_count)
		warnings_add(&result->warnings, WARNING_BUSY_MACHINE,
			     "the machine was busy: other programs used up to %.0f%% of its CPUs",
			     100 * busy);
	double stolen = find_worst(result, stolen_share).value;
	if (stolen > 0.02)
		warnings_add(&result->warnings, WARNING_STEAL_TIME,
			     "the hypervisor stole up to %.0f%% of the CPU time", 100 * stolen);
}

static void warn_of_partial_sampling(struct result *result)
{
	unsigned sampled = 0, apart = 0;
	FOR_EACH(point, result->points) {
		sampled += point_includes_sampling(point);
		apart += isfinite(point->profile.slowdown);
	}
	if (sampled && apart)
		warnings_add(&result->warnings, WARNING_PARTLY_SAMPLED,
			     "only some counts' results include the sampling, which skews the "
			     "speed-up; give all shards the same --profile-runs");
}

static void warn_of_governor(struct result *result)
{
	const char *governor = result->env.governor;
	if (governor && !g_str_equal(governor, "performance") &&
	    !g_str_equal(governor, "userspace"))
		warnings_add(&result->warnings, WARNING_GOVERNOR,
			     "the CPU governor is \"%s\", so the clock speed follows the load; "
			     "`cpupower frequency-set -g performance` steadies it",
			     governor);
}

static void warn_of_drift(struct result *result)
{
	struct trend trend = { 0 };
	FOR_EACH(point, result->points) {
		g_autoptr(GArray) values = point_values(point);
		trend_add(&trend, values);
	}
	double change = trend_change(&trend);
	if (fabs(change) > 0.02)
		warnings_add(
			&result->warnings, WARNING_DRIFT,
			"the result drifted by %+.1f%% from the first repeats to the last; try "
			"--warmup, and look for heat or leftover state",
			100 * change);
}

/* The CPU time without what was seen to go to waiting, or to a contended cache line. */
static double cpu_of_work(const struct point *point)
{
	const struct run *run = point_typical_run(point);
	if (!run)
		return point->metrics.time.cpu;
	double contended = 0;
	FOR_EACH(wait, run->contention.waits)
		contended += fmax(0, wait->spun / run->metrics.time.cpu);
	FOR_EACH(object, run->sharing)
		contended += object->certain ? object->share : 0;
	return point->metrics.time.cpu * fmax(0, 1 - contended);
}

static void warn_of_work_per_thread(struct result *result)
{
	if (result->measure.kind != MEASURE_SECONDS)
		return;
	const struct point *baseline = speedup_baseline(result);
	int in_step = 0;
	FOR_EACH(point, result->points) {
		double ideal = point->summary.ideal;
		if (!(ideal > 1))
			continue;
		/* Contention for memory may add more CPU time, so the test has no upper bound. */
		if (!(cpu_of_work(point) / cpu_of_work(baseline) - 1 >= 0.7 * (ideal - 1)))
			return;
		in_step++;
	}
	if (in_step)
		warnings_add(&result->warnings, WARNING_WORK_PER_THREAD,
			     "CPU time grows in step with the %ss: if each does its own fixed "
			     "work, the speed-up is wrong until you give --work-per-thread",
			     point_noun(baseline));
}

static void warn_of_shared_calls(struct result *result)
{
	if (measure_may_count_shares(result))
		warnings_add(&result->warnings, WARNING_WORK_PER_THREAD,
			     "the calls grow in step with the threads, and each counts as the same "
			     "work: if the threads share a fixed amount of work, the speed-up is "
			     "wrong until you give --work 1");
}

static void warn_of_mixed_units(struct result *result)
{
	FOR_EACH(point, result->points) {
		FOR_EACH_TIMED_RUN(run, point) {
			if (!run_changes_scale(result, run))
				continue;
			warnings_add(&result->warnings, WARNING_MIXED_UNITS,
				     "runs are left out because their score is followed by \"%s\", "
				     "and the first by \"%s\"; put that into the group of --score, "
				     "as in ([\\d.]+ ?[kMG]?) or ([\\d.]+ ?[num]?s)",
				     run->after_score, measure_score_scale(result));
			return;
		}
	}
}

static double imprecision(G_GNUC_UNUSED const struct result *result, const struct point *point)
{
	return estimate_precision(point_median(point));
}

static void warn_of_imprecision(struct result *result)
{
	double wanted = result->plan.precision;
	double reached = find_worst(result, imprecision).value;
	if (wanted > 0 && reached > wanted)
		warnings_add(&result->warnings, WARNING_IMPRECISE,
			     "the precision is ±%.2g%%, not the ±%.2g%% asked for; raise --budget",
			     100 * reached, 100 * wanted);
}

static void warn_of_mixed_hardware(struct result *result)
{
	if (result->points.len && result->points.items[0]->hardware)
		warnings_add(&result->warnings, WARNING_MIXED_HARDWARE,
			     "the shards ran on different hardware, so their counts do "
			     "not form one speed-up curve");
}

/* A run can only tell that its runtime's names have a cost. Runs without them measure it. */
static void warn_of_naming_cost(struct warning_list *warnings, const struct point *point,
				const struct warning *cost)
{
	if (point_includes_sampling(point))
		warnings_add(
			warnings, cost->code,
			"%s, and the result includes that; --repeat 3 takes the result from runs "
			"without names, and --no-runtime-names turns them off",
			cost->text);
	else if (point->profile.slowdown > 1.1)
		warnings_add(
			warnings, cost->code,
			"%s: the profiled runs took %.2fx the time, so calls weigh too much in "
			"the profile; --no-runtime-names turns the names off",
			cost->text, point->profile.slowdown);
}

/* What spoils only a run's time or counters is no reason for doubt unless the run is timed. */
static void add_warnings_of(struct result *result, const struct point *point, const struct run *run)
{
	g_autofree char *count = g_strdup_printf("with %d %s%s, ", point->threads,
						 point_noun(point), point->threads == 1 ? "" : "s");
	FOR_EACH(warning, run->warnings) {
		bool of_figures = warning->code == WARNING_BRIEF_PROCESSES ||
				  warning->code == WARNING_UNREAD_THREADS;
		bool gives_times = warning->code == WARNING_WARM_UP ||
				   warning->code == WARNING_RATE_DRIFT ||
				   warning->code == WARNING_STALLS;
		if (!warning->text || run->origins)
			continue;
		if (warning->code == WARNING_NAMING_COST)
			warn_of_naming_cost(&result->warnings, point, warning);
		else if (run_is_timed(run) || !of_figures)
			warnings_add(&result->warnings, warning->code, "%s%s",
				     gives_times && result->points.len > 1 ? count : "",
				     warning->text);
	}
}

void warnings_derive(struct result *result)
{
	model_truncate(warning, &result->warnings, 0);
	FOR_EACH(point, result->points) {
		FOR_EACH(run, point->runs)
			add_warnings_of(result, point, run);
	}
	warn_of_mixed_hardware(result);
	/* What follows disturbs times, and a characterization reports none. */
	if (result->measure.kind == MEASURE_INSTRUCTIONS)
		return;
	if (!result->plan.counts_clients) {
		warn_of_too_many_threads(result);
		warn_of_ignored_count(result);
	}
	warn_of_work_per_thread(result);
	warn_of_shared_calls(result);
	warn_of_nested_threads(result);
	warn_of_mixed_units(result);
	warn_of_disturbances(result);
	warn_of_partial_sampling(result);
	warn_of_governor(result);
	warn_of_drift(result);
	warn_of_imprecision(result);
}
