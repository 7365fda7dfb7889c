#include "analysis/differences.h"

#include <math.h>

#include "analysis/measure.h"
#include "analysis/point.h"

enum {
	MOST_COUNTERS = 8
};

/* These differ between any two runs, or are told under another key. */
static bool is_fleeting(const char *key)
{
	static const char *const keys[] = { "env.load",
					    "env.unavailable",
					    "env.cpu_speed",
					    "env.memory_available",
					    "env.command",
					    "config.name",
					    NULL };
	return g_strv_contains(keys, key);
}

static void add_difference(cJSON *list, const char *key, const cJSON *base, const cJSON *changed)
{
	const cJSON *known;
	cJSON_ArrayForEach(known, list) {
		if (g_str_equal(json_text(known, "key"), key))
			return;
	}
	cJSON *row = json_append(list);
	json_set_text(row, "key", key);
	json_set(row, "base", base ? cJSON_Duplicate(base, true) : cJSON_CreateNull());
	json_set(row, "new", changed ? cJSON_Duplicate(changed, true) : cJSON_CreateNull());
}

static void compare_members(cJSON *list, const char *path, const char *name,
			    const cJSON *base_parent, const cJSON *new_parent)
{
	g_autofree char *key = g_strconcat(path, *path ? "." : "", name, NULL);
	const cJSON *base = json_get(base_parent, name);
	const cJSON *changed = json_get(new_parent, name);
	if (is_fleeting(key))
		return;
	if (!cJSON_IsObject(base) || !cJSON_IsObject(changed)) {
		if (!json_same(base_parent, new_parent, name))
			add_difference(list, key, base, changed);
		return;
	}
	const cJSON *member;
	cJSON_ArrayForEach(member, base) {
		if (member == json_get(base, member->string))
			compare_members(list, key, member->string, base, changed);
	}
	cJSON_ArrayForEach(member, changed) {
		if (!json_get(base, member->string))
			compare_members(list, key, member->string, base, changed);
	}
}

void differences_of_provenance(cJSON *list, const cJSON *const results[2])
{
	compare_members(list, "", "env", results[0], results[1]);
	compare_members(list, "", "config", results[0], results[1]);
}

static GArray *counter_per_work(const cJSON *result, const cJSON *point, const char *table,
				const char *name)
{
	g_autoptr(GPtrArray) runs = point_good_runs(point);
	GArray *values = sample_new();
	for (guint i = 0; i < runs->len; i++) {
		const cJSON *run = runs->pdata[i];
		double work =
			measure_of(result) == MEASURE_RATE ? run_operations(result, point, run) : 1;
		sample_add(values, json_number(json_get(run, table), name) / work);
	}
	return values;
}

static int largest_move_first(const cJSON *a, const cJSON *b)
{
	double difference =
		fabs(log1p(json_number(b, "change"))) - fabs(log1p(json_number(a, "change")));
	return (difference > 0) - (difference < 0);
}

static bool moved(const GArray *base, const GArray *changed, bool exact, double alpha)
{
	struct estimate ratio = sample_ratio(base, changed, false, alpha);
	if (isfinite(ratio.value))
		return exact ? fabs(ratio.value - 1) > 0.01 : ratio.low > 1.01 || ratio.high < 0.99;
	/* Some count is 0, which has no ratio: the two ranges must lie well apart. */
	struct description a = sample_describe(base);
	struct description b = sample_describe(changed);
	return MIN(base->len, changed->len) >= 3 && (a.min > 2 * b.max || b.min > 2 * a.max);
}

void differences_of_counters(cJSON *list, const cJSON *const results[2],
			     const cJSON *const points[2])
{
	bool exact = measure_of(results[0]) == MEASURE_INSTRUCTIONS;
	const char *table = exact ? "characterization" : "perf";
	const cJSON *counters = json_members(points[1], table);
	const cJSON *counter;
	cJSON_ArrayForEach(counter, counters) {
		g_autoptr(GArray) base =
			counter_per_work(results[0], points[0], table, counter->string);
		g_autoptr(GArray) changed =
			counter_per_work(results[1], points[1], table, counter->string);
		if (!moved(base, changed, exact, 0.05 / cJSON_GetArraySize(counters)))
			continue;
		cJSON *row = json_append(list);
		json_set_text(row, "name", counter->string);
		json_set_number(row, "base", sample_median(base));
		json_set_number(row, "new", sample_median(changed));
		json_set_number(row, "change", sample_median(changed) / sample_median(base) - 1);
		json_set(row, "per_operation",
			 cJSON_CreateBool(measure_of(results[0]) == MEASURE_RATE));
	}
	json_sort(list, largest_move_first);
	json_truncate(list, MOST_COUNTERS);
}
