#include "analysis/ranks.h"

#include <math.h>

#include "analysis/combine_json.h"
#include "analysis/measure.h"
#include "analysis/point.h"
#include "analysis/warnings.h"

/* Combines the members of `from` that the list names into those of `into`. */
static void fold(cJSON *into, const cJSON *from, enum combination how, const char *const *keys)
{
	g_autoptr(GPtrArray) both = g_ptr_array_new();
	g_ptr_array_add(both, into);
	g_ptr_array_add(both, (cJSON *)from);
	for (const char *const *key = keys; *key; key++) {
		if (json_get(from, *key))
			combine_member(into, both, *key, how);
	}
}

#define KEYS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Quantiles of the ranks say nothing certain of the job's, so only the extremes remain. */
static void fold_latency(cJSON *into, const cJSON *from)
{
	const cJSON *latency = json_members(from, "latency");
	if (latency)
		fold(json_object(into, "latency"), latency, COMBINE_MAX, KEYS("min", "max"));
}

static void fold_window(cJSON *into, const cJSON *from)
{
	fold(into, from, COMBINE_MAX, KEYS("kind", "seconds", "marker_cost"));
	fold(into, from, COMBINE_SUM, KEYS("count", "mismatches"));
	json_set(into, "cut", cJSON_CreateBool(json_flag(into, "cut") || json_flag(from, "cut")));
	fold_latency(into, from);
}

static void fold_regions(cJSON *into, const cJSON *from)
{
	const cJSON *region;
	cJSON_ArrayForEach(region, json_members(from, "regions")) {
		cJSON *sum = json_object(json_object(into, "regions"), region->string);
		fold(sum, region, COMBINE_SUM, KEYS("calls", "seconds", "perf"));
		fold(sum, region, COMBINE_MIN, KEYS("coverage"));
		fold_latency(sum, region);
	}
}

/* A figure of the whole socket or machine is seen by every rank on it, and counts once. */
static void fold_bandwidth(cJSON *into, const cJSON *from, bool new_host)
{
	const cJSON *bandwidth = json_members(from, "bandwidth");
	if (!bandwidth || cJSON_IsNull(json_get(into, "bandwidth")))
		json_set(into, "bandwidth", cJSON_CreateNull());
	else if (new_host || g_strcmp0(json_text(bandwidth, "scope"), "process") == 0)
		fold(json_object(into, "bandwidth"), bandwidth, COMBINE_SUM,
		     KEYS("read", "write", "total", "source", "scope", "bias", "estimated"));
}

static void fold_outcome(cJSON *into, const cJSON *from, int rank)
{
	if (!json_get(into, "status") || (json_run_succeeded(into) && !json_run_succeeded(from))) {
		const char *failure = json_text(from, "failure");
		g_autofree char *text =
			g_strdup_printf("rank %d: %s", rank, failure ? failure : "it failed");
		json_copy(into, from, "status");
		json_set_text(into, "failure", json_run_succeeded(from) ? NULL : text);
	}
	/* Ranks that print a score print the job's, or one of their own that no sum would suit. */
	if (!isfinite(json_number(into, "score")))
		fold(into, from, COMBINE_MAX, KEYS("score"));
}

static void fold_warnings(cJSON *into, const cJSON *from)
{
	g_autoptr(GHashTable) wordings =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const cJSON *warning;
	cJSON_ArrayForEach(warning, json_items(into, "warnings"))
		g_hash_table_add(wordings, warning_wording(warning->valuestring));
	cJSON_ArrayForEach(warning, json_items(from, "warnings")) {
		if (cJSON_IsString(warning) &&
		    g_hash_table_add(wordings, warning_wording(warning->valuestring)))
			json_warn(into, "%s", warning->valuestring);
	}
}

static void fold_run(cJSON *into, const cJSON *from, int rank, bool new_host)
{
	fold_outcome(into, from, rank);
	fold(into, from, COMBINE_MAX,
	     KEYS("started", "wall_seconds", "event_labels", "unavailable"));
	fold(into, from, COMBINE_SUM,
	     KEYS("threads_seen", "operations", "perf", "time", "io", "peak_memory"));
	fold(into, from, COMBINE_MIN, KEYS("coverage", "usable_cpus"));
	fold_window(json_object(into, "window"), json_get(from, "window"));
	fold_regions(into, from);
	fold_bandwidth(into, from, new_host);
	fold_warnings(into, from);

	const cJSON *sampling = json_members(from, "profile");
	if (sampling) {
		cJSON *sum = json_object(into, "profile");
		fold(sum, sampling, COMBINE_MAX,
		     KEYS("sampler", "frequency", "event", "period", "overhead"));
		fold(sum, sampling, COMBINE_SUM, KEYS("samples", "lost", "throttled", "truncated"));
	}
	const cJSON *found = json_members(from, "characterization");
	if (found)
		fold(json_object(into, "characterization"), found, COMBINE_SUM,
		     KEYS("instructions", "mix", "loads", "stores", "branches", "bytes_read",
			  "bytes_written", "flops", "footprint_bytes", "dram_bytes_read",
			  "dram_bytes_written"));
}

static void list_rank(cJSON *row, const cJSON *point, int rank, const char *hostname)
{
	json_set_number(row, "rank", rank);
	json_set_text(row, "hostname", hostname);
	json_set_number(row, "result", point_median(point).value);
	json_copy(row, json_get(point, "window"), "seconds");
	json_copy(row, json_get(point, "time"), "cpu");
	json_copy(row, json_get(point, "time"), "blocked");
	json_copy(row, json_get(point, "time"), "runnable");
	json_copy(row, json_get(point, "profile"), "samples");
}

void ranks_add(cJSON *job, const cJSON *point, int rank, const char *hostname, bool new_host)
{
	cJSON *runs = json_array(job, "runs");
	cJSON *sum = runs->child;
	const cJSON *run;
	cJSON_ArrayForEach(run, json_items(point, "runs")) {
		if (!sum)
			sum = json_append(runs);
		fold_run(sum, run, rank, new_host);
		sum = sum->next;
	}
	list_rank(json_append(json_array(job, "ranks")), point, rank, hostname);
}

/* How far the largest figure lies above the mean, as a share, and whose it is. */
static double excess_of(const cJSON *ranks, const char *key, const cJSON **largest)
{
	g_autoptr(GArray) values = sample_new();
	const cJSON *row;
	cJSON_ArrayForEach(row, ranks) {
		sample_add(values, json_number(row, key));
		if (json_number(row, key) > fmax(json_number(*largest, key), 0))
			*largest = row;
	}
	return json_number(*largest, key) / sample_describe(values).mean - 1;
}

void ranks_finish(cJSON *job)
{
	const cJSON *ranks = json_items(job, "ranks");
	const cJSON *slowest = NULL;
	const cJSON *busiest = NULL;
	cJSON *imbalance = json_object(job, "imbalance");
	json_set_number(imbalance, "seconds", excess_of(ranks, "seconds", &slowest));
	json_set_number(imbalance, "cpu", excess_of(ranks, "cpu", &busiest));
	json_set_number(imbalance, "slowest_rank", json_number(slowest, "rank"));
}
