#include "analysis/warnings.h"

#include <math.h>

#include "analysis/combine_json.h"
#include "analysis/measure.h"
#include "analysis/point.h"
#include "analysis/speedup.h"

/* A figure that is the worse the larger it is. One warning gives the worst point's. */
struct worst {
	double value;
	const cJSON *point;
};

static struct worst find_worst(const cJSON *result, double (*figure)(const cJSON *, const cJSON *))
{
	struct worst worst = { 0 };
	const cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
		double value = figure(result, point);
		if (value > worst.value)
			worst = (struct worst){ value, point };
	}
	return worst;
}

static double threads_beyond_cpus(const cJSON *result, const cJSON *point)
{
	return point_threads(point) - json_point_usable_cpus(result, point);
}

static void warn_of_too_many_threads(cJSON *result)
{
	struct worst worst = find_worst(result, threads_beyond_cpus);
	if (worst.point)
		json_warn(result, "more threads (%d) than usable CPUs (%.3g): they take turns",
			  point_threads(worst.point), json_point_usable_cpus(result, worst.point));
}

static double threads_seen(const cJSON *point)
{
	g_autoptr(GPtrArray) runs = point_good_runs(point);
	g_autoptr(GArray) seen = numbers_of_each(runs, "threads_seen");
	return sample_describe(seen).max;
}

static double threads_missing(const cJSON *result, const cJSON *point)
{
	return json_point_workers(result, point) - threads_seen(point);
}

/* Helper threads are common, so a surplus shows only in several counts that all saw the same. */
static bool thread_count_is_fixed(const cJSON *result)
{
	g_autoptr(GArray) seen = sample_new();
	const cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results"))
		sample_add(seen, threads_seen(point));
	struct description description = sample_describe(seen);
	return seen->len > 1 && description.min == description.max;
}

static void warn_of_ignored_count(cJSON *result)
{
	static const char remedy[] = "pass it with {threads}, or read SHUMAI_THREAD_CNT";
	struct worst worst = find_worst(result, threads_missing);
	if (worst.point)
		json_warn(
			result,
			"the target seems to ignore the thread count: %.0f were asked for and %.0f "
			"seen; %s",
			json_point_workers(result, worst.point), threads_seen(worst.point), remedy);
	else if (thread_count_is_fixed(result))
		json_warn(result,
			  "the target may ignore the thread count: as many threads were seen at "
			  "each; %s",
			  remedy);
}

static double busy_share(G_GNUC_UNUSED const cJSON *result, const cJSON *point)
{
	return json_number(json_get(point, "machine"), "busy");
}

static double stolen_share(G_GNUC_UNUSED const cJSON *result, const cJSON *point)
{
	return json_number(json_get(point, "machine"), "stolen");
}

static double sampling_overhead(G_GNUC_UNUSED const cJSON *result, const cJSON *point)
{
	return json_number(json_get(point, "profile"), "overhead");
}

static void warn_of_disturbances(cJSON *result)
{
	double busy = find_worst(result, busy_share).value;
	/* A rank cannot tell its fellows from strangers. */
	if (busy > 0.1 && !json_count(json_get(result, "plan"), "rank_count"))
		json_warn(result,
			  "the machine was busy: other programs used up to %.0f%% of its CPUs",
			  100 * busy);
	double stolen = find_worst(result, stolen_share).value;
	if (stolen > 0.02)
		json_warn(result, "the hypervisor stole up to %.0f%% of the CPU time",
			  100 * stolen);
	double overhead = find_worst(result, sampling_overhead).value;
	if (overhead > 0.03)
		json_warn(result,
			  "sampling took an estimated %.1f%% of the CPU time; lower --frequency",
			  100 * overhead);
}

static void warn_of_governor(cJSON *result)
{
	const char *governor = json_text(json_get(result, "env"), "governor");
	if (governor && !g_str_equal(governor, "performance") &&
	    !g_str_equal(governor, "userspace"))
		json_warn(result,
			  "the CPU governor is \"%s\", so the clock speed follows the load; "
			  "`cpupower frequency-set -g performance` steadies it",
			  governor);
}

static void warn_of_drift(cJSON *result)
{
	struct trend trend = { 0 };
	const cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
		g_autoptr(GArray) values = point_values(point);
		trend_add(&trend, values);
	}
	double change = trend_change(&trend);
	if (fabs(change) > 0.02)
		json_warn(result,
			  "the result drifted by %+.1f%% from the first repeats to the last; try "
			  "--warmup, and look for heat or leftover state",
			  100 * change);
}

static double cpu_seconds(const cJSON *point)
{
	return json_number(json_get(point, "time"), "cpu");
}

static void warn_of_work_per_thread(cJSON *result)
{
	if (measure_of(result) != MEASURE_SECONDS)
		return;
	const cJSON *baseline = speedup_baseline(result);
	int in_step = 0;
	const cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
		double ideal = json_number(json_get(point, "summary"), "ideal");
		if (!(ideal > 1))
			continue;
		/* Contention may add to it, so only a lower bound tells. */
		if (!(cpu_seconds(point) / cpu_seconds(baseline) - 1 >= 0.7 * (ideal - 1)))
			return;
		in_step++;
	}
	if (in_step)
		json_warn(result,
			  "CPU time grows in step with the threads: if each does its own fixed "
			  "work, the speed-up is wrong until you give --work-per-thread");
}

static double imprecision(G_GNUC_UNUSED const cJSON *result, const cJSON *point)
{
	return estimate_precision(point_median(point));
}

static void warn_of_imprecision(cJSON *result)
{
	double wanted = json_number(json_get(result, "plan"), "precision");
	double reached = find_worst(result, imprecision).value;
	if (wanted > 0 && reached > wanted)
		json_warn(result,
			  "the precision is ±%.2g%%, not the ±%.2g%% asked for; raise --budget",
			  100 * reached, 100 * wanted);
}

char *warning_wording(const char *warning)
{
	GString *wording = g_string_new(NULL);
	for (const char *c = warning; *c; c++) {
		if (!g_ascii_isdigit(*c) && *c != '.')
			g_string_append_c(wording, *c);
	}
	return g_string_free(wording, false);
}

/* Runs repeat a warning with other figures in it; the first of each wording stands for all. */
static void gather_from_runs(cJSON *result, const cJSON *point, GHashTable *wordings)
{
	const cJSON *run;
	cJSON_ArrayForEach(run, json_items(point, "runs")) {
		const cJSON *warning;
		cJSON_ArrayForEach(warning, json_items(run, "warnings")) {
			if (!cJSON_IsString(warning))
				continue;
			if (g_hash_table_add(wordings, warning_wording(warning->valuestring)))
				json_warn(result, "%s", warning->valuestring);
		}
	}
}

static void warn_of_mixed_hardware(cJSON *result)
{
	const cJSON *point = cJSON_GetArrayItem(json_items(result, "bench_results"), 0);
	if (json_text(point, "hardware"))
		json_warn(result, "the shards ran on different hardware, so their thread counts do "
				  "not form one speed-up curve");
}

void warnings_derive(cJSON *result)
{
	json_set(result, "warnings", cJSON_CreateArray());
	g_autoptr(GHashTable) wordings =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results"))
		gather_from_runs(result, point, wordings);
	warn_of_mixed_hardware(result);
	/* What follows disturbs times, and a characterization reports none. */
	if (measure_of(result) == MEASURE_INSTRUCTIONS)
		return;
	warn_of_too_many_threads(result);
	warn_of_ignored_count(result);
	warn_of_work_per_thread(result);
	warn_of_disturbances(result);
	warn_of_governor(result);
	warn_of_drift(result);
	warn_of_imprecision(result);
}
