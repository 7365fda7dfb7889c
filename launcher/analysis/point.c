#include "analysis/point.h"

#include <math.h>

#include "analysis/combine_json.h"
#include "analysis/derived.h"
#include "analysis/measure.h"

cJSON *point_new(int threads)
{
	cJSON *point = cJSON_CreateObject();
	json_set_number(point, "thread_cnt", threads ? (double)threads : NAN);
	json_array(point, "bench_results");
	json_object(point, "summary");
	cJSON_AddNullToObject(point, "scaling");
	json_array(point, "runs");
	return point;
}

int point_threads(const cJSON *point)
{
	return json_count(point, "thread_cnt");
}

int point_run_count(const cJSON *point)
{
	return cJSON_GetArraySize(json_items(point, "runs"));
}

int json_point_finished_runs(const cJSON *point)
{
	int finished = 0;
	const cJSON *run;
	cJSON_ArrayForEach(run, json_items(point, "runs"))
		finished += !run_was_interrupted(run);
	return finished;
}

char *json_point_label(const cJSON *result, const cJSON *point)
{
	const char *name = json_text(json_get(result, "config"), "name");
	int threads = point_threads(point);
	if (!threads)
		return g_strdup(name);
	return g_strdup_printf("%s, %d thread%s", name, threads, threads == 1 ? "" : "s");
}

static GPtrArray *runs_of(const cJSON *point, bool failed_too)
{
	GPtrArray *runs = g_ptr_array_new();
	cJSON *run;
	cJSON_ArrayForEach(run, json_items(point, "runs")) {
		if (failed_too || json_run_succeeded(run))
			g_ptr_array_add(runs, run);
	}
	return runs;
}

GPtrArray *point_good_runs(const cJSON *point)
{
	return runs_of(point, false);
}

GArray *point_values(const cJSON *point)
{
	g_autoptr(GPtrArray) runs = point_good_runs(point);
	return numbers_of_each(runs, "result");
}

struct estimate point_median(const cJSON *point)
{
	const cJSON *summary = json_get(point, "summary");
	return (struct estimate){ json_number(summary, "median"), json_number(summary, "low"),
				  json_number(summary, "high") };
}

double json_point_workers(const cJSON *result, const cJSON *point)
{
	return (double)point_threads(point) *
	       MAX(1, json_count(json_get(result, "plan"), "merged_ranks"));
}

const cJSON *json_point_typical_run(const cJSON *point)
{
	double median = point_median(point).value;
	double nearest = INFINITY;
	const cJSON *typical = NULL;
	const cJSON *run;
	cJSON_ArrayForEach(run, json_items(point, "runs")) {
		double distance = fabs(json_number(run, "result") - median);
		if (distance < nearest) {
			nearest = distance;
			typical = run;
		}
	}
	return typical;
}

double point_cpu_per_work(const cJSON *result, const cJSON *point)
{
	g_autoptr(GArray) costs = sample_new();
	const cJSON *run;
	cJSON_ArrayForEach(run, json_items(point, "runs")) {
		double work = run_seconds(run) * measure_speed(result, json_number(run, "result"));
		sample_add(costs, json_number(json_get(run, "time"), "cpu") / work);
	}
	return sample_median(costs);
}

double json_point_usable_cpus(const cJSON *result, const cJSON *point)
{
	/* A merged point keeps the figure of its own shard's machine. */
	const cJSON *env = json_get(point, "usable_cpus") ? point : json_get(result, "env");
	const cJSON *run = cJSON_GetArrayItem(json_items(point, "runs"), 0);
	return fmin(json_number(run, "usable_cpus"), json_number(env, "usable_cpus"));
}

static void derive_summary(cJSON *point)
{
	g_autoptr(GArray) values = point_values(point);
	struct description description = sample_describe(values);
	cJSON *listed = cJSON_CreateArray();
	cJSON *outliers = cJSON_CreateArray();
	for (guint i = 0; i < values->len; i++) {
		double value = g_array_index(values, double, i);
		cJSON_AddItemToArray(listed, cJSON_CreateNumber(value));
		if (sample_is_outlier(values, &description, value))
			cJSON_AddItemToArray(outliers, cJSON_CreateNumber(i));
	}
	json_set(point, "bench_results", listed);

	cJSON *summary = json_object(point, "summary");
	json_set_number(summary, "count", values->len);
	json_set_number(summary, "median", description.median.value);
	json_set_number(summary, "low", description.median.low);
	json_set_number(summary, "high", description.median.high);
	json_set_number(summary, "min", description.min);
	json_set_number(summary, "max", description.max);
	json_set_number(summary, "mean", description.mean);
	json_set_number(summary, "spread", description.spread);
	json_set(summary, "outliers", outliers);
}

static void scale_member(cJSON *parent, const char *key, double factor)
{
	if (cJSON_IsNumber(json_get(parent, key)))
		cJSON_SetNumberHelper(json_get(parent, key), json_number(parent, key) * factor);
}

/* A run that never entered a region spent nothing in it, which a plain mean would leave out. */
static void derive_regions(cJSON *point, const GPtrArray *runs)
{
	combine_member(point, runs, "regions", COMBINE_MEAN);
	g_autoptr(GPtrArray) tables = members_of_each(runs, "regions");
	cJSON *region;
	cJSON_ArrayForEach(region, json_object(point, "regions")) {
		g_autoptr(GPtrArray) entered = members_of_each(tables, region->string);
		double share = (double)entered->len / runs->len;
		scale_member(region, "calls", share);
		scale_member(region, "seconds", share);
		const cJSON *counter;
		cJSON_ArrayForEach(counter, json_members(region, "perf"))
			scale_member(json_get(region, "perf"), counter->string, share);
		if (!cJSON_IsObject(region))
			continue;
		cJSON_DeleteItemFromObjectCaseSensitive(region, "threads");
		json_set(region, "derived", derived_figures(json_members(region, "perf"), NAN));
	}
}

static void derive_means(const cJSON *result, cJSON *point, const GPtrArray *runs)
{
	static const char *const keys[] = { "window",	       "perf",	    "coverage",
					    "event_labels",    "time",	    "io",
					    "peak_memory",     "bandwidth", "machine",
					    "characterization" };
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		combine_member(point, runs, keys[i], COMBINE_MEAN);
	derive_regions(point, runs);

	g_autoptr(GArray) operations = sample_new();
	for (guint i = 0; i < runs->len; i++)
		sample_add(operations, run_operations(result, point, runs->pdata[i]));
	json_set_number(point, "operations", sample_describe(operations).mean);
	json_set(point, "derived",
		 derived_figures(json_members(point, "perf"), json_number(point, "operations")));
}

/* The profile holds every run, failed ones too, and so do its counts. */
static void derive_sampling(cJSON *point, const GPtrArray *all_runs)
{
	static const char *const settings[] = { "sampler", "frequency", "event", "period",
						"overhead" };
	static const char *const counts[] = { "samples", "lost", "throttled", "truncated" };
	g_autoptr(GPtrArray) samplings = members_of_each(all_runs, "profile");
	cJSON *profile = json_object(point, "profile");
	for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
		combine_member(profile, samplings, settings[i], COMBINE_MEAN);
	for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
		combine_member(profile, samplings, counts[i], COMBINE_SUM);
}

static void derive_pcm(cJSON *point, const GPtrArray *all_runs)
{
	cJSON *readings = cJSON_CreateArray();
	g_autoptr(GPtrArray) each = members_of_each(all_runs, "pcm");
	for (guint i = 0; i < each->len; i++)
		cJSON_AddItemToArray(readings, cJSON_Duplicate(each->pdata[i], true));
	json_set(point, "pcm", readings);
}

/*
 * Jain's index over the threads that count operations: 1 if all did the same, 1/n if one did all.
 */
static cJSON *fairness_of(const cJSON *run)
{
	g_autoptr(GArray) operations = sample_new();
	const cJSON *thread;
	double squares = 0;
	cJSON_ArrayForEach(thread, json_items(run, "threads")) {
		double done = json_number(thread, "operations");
		/* A starved worker counts; a thread that only stood by does not. */
		if (done > 0 || (done == 0 && json_flag(thread, "marks"))) {
			sample_add(operations, done);
			squares += done * done;
		}
	}
	if (operations->len < 2 || squares == 0)
		return cJSON_CreateNull();
	struct description description = sample_describe(operations);
	cJSON *fairness = cJSON_CreateObject();
	json_set_number(fairness, "index", pow(description.mean, 2) * operations->len / squares);
	json_set_number(fairness, "min", description.min);
	json_set_number(fairness, "max", description.max);
	return fairness;
}

static void derive_fairness(cJSON *point, const GPtrArray *runs)
{
	for (guint i = 0; i < runs->len; i++) {
		if (!json_get(runs->pdata[i], "fairness"))
			json_set(runs->pdata[i], "fairness", fairness_of(runs->pdata[i]));
	}
	combine_member(point, runs, "fairness", COMBINE_MEAN);
}

static bool has_figure(const cJSON *point, const char *key)
{
	return isfinite(json_number(json_get(point, "perf"), key)) ||
	       (g_str_equal(key, "machine") && json_members(point, key));
}

static void derive_reasons(cJSON *point, const GPtrArray *runs)
{
	combine_member(point, runs, "unavailable", COMBINE_MEAN);
	cJSON *reasons = json_object(point, "unavailable");
	int count = json_count(json_get(point, "summary"), "count");
	/* What only some runs lack is not lacking. */
	for (cJSON *reason = reasons->child, *next; reason; reason = next) {
		next = reason->next;
		if (g_str_equal(reason->string, "result") ? count > 0
							  : has_figure(point, reason->string))
			cJSON_Delete(cJSON_DetachItemViaPointer(reasons, reason));
	}
	if (count == 1)
		json_unavailable(point, "interval", "one run has none; repeat it with --repeat");
}

void point_derive(const cJSON *result, cJSON *point)
{
	g_autoptr(GPtrArray) all = runs_of(point, true);
	g_autoptr(GPtrArray) good = point_good_runs(point);
	/* Where every run failed, their counters are still the best account of what happened. */
	const GPtrArray *counted = good->len ? good : all;
	derive_summary(point);
	json_set_number(point, "failed_runs", all->len - good->len);
	derive_means(result, point, counted);
	derive_fairness(point, counted);
	derive_pcm(point, all);
	derive_sampling(point, all);
	derive_reasons(point, counted);
	/* The bulk goes last, for those who read the file. */
	cJSON_AddItemToObject(point, "runs",
			      cJSON_DetachItemFromObjectCaseSensitive(point, "runs"));
}
