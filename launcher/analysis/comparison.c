#include "analysis/comparison.h"

#include <math.h>

#include "analysis/change.h"
#include "analysis/differences.h"
#include "analysis/growth.h"
#include "analysis/measure.h"
#include "analysis/point.h"
#include "analysis/warnings.h"
#include "base/error.h"
#include "store/profiles.h"
#include "store/result.h"

static const char UNDECIDED[] = "cannot tell";

/* One thread count of one configuration: the base's, then the new one's. */
struct match {
	const cJSON *result[2];
	const cJSON *point[2];
};

/* Lone configurations, and those of one plan with two commands, match whatever their names. */
static char *matching_key(const cJSON *result, bool lone, bool paired)
{
	if (lone || paired)
		return g_strdup_printf("%d",
				       lone ? 0 : json_count(json_get(result, "plan"), "index"));
	return g_strdup(json_result_name(result));
}

/* Names the points that `others` lacks in `unmatched`, if that is given. */
static GArray *find_matches(const cJSON *own, const cJSON *others, bool paired,
			    GPtrArray *unmatched)
{
	GArray *matches = g_array_new(false, false, sizeof(struct match));
	bool lone = cJSON_GetArraySize(own) == 1 && cJSON_GetArraySize(others) == 1;
	g_autoptr(GHashTable) counterparts =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	cJSON *result;
	cJSON_ArrayForEach(result, others)
		g_hash_table_insert(counterparts, matching_key(result, lone, paired), result);
	cJSON_ArrayForEach(result, own) {
		g_autofree char *key = matching_key(result, lone, paired);
		const cJSON *other = g_hash_table_lookup(counterparts, key);
		const cJSON *point;
		cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
			struct match match = { { result, other },
					       { point,
						 json_result_point(other, point_threads(point)) } };
			if (match.point[1])
				g_array_append_val(matches, match);
			else if (unmatched)
				g_ptr_array_add(unmatched, json_point_label(result, point));
		}
	}
	return matches;
}

static void describe_side(cJSON *side, const cJSON *point)
{
	static const char *const keys[] = { "median", "low", "high", "count" };
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		json_copy(side, json_get(point, "summary"), keys[i]);
	json_set_number(side, "failed", json_count(point, "failed_runs"));
	g_autoptr(GArray) values = point_values(point);
	json_set(side, "values",
		 values->len ? cJSON_CreateDoubleArray((double *)values->data, (int)values->len)
			     : cJSON_CreateArray());
}

static const char *why_incomparable(const struct match *match)
{
	if (!isfinite(point_median(match->point[0]).value))
		return "the base has no result";
	if (!isfinite(point_median(match->point[1]).value))
		return "the new side has no result";
	if (!json_same(match->result[0], match->result[1], "measure") ||
	    !json_same(match->result[0], match->result[1], "unit"))
		return "the two sides measure different things";
	if (measure_of(match->result[0]) == MEASURE_SECONDS &&
	    json_flag(json_get(match->result[0], "plan"), "uses_time"))
		return "the command runs for {time}, so its length says nothing of its speed";
	return NULL;
}

/* `worse` bounds the change, signed so that above zero is worse. */
static const char *verdict_of(struct estimate worse, double threshold, const char **reason)
{
	if (worse.low > threshold)
		return "slower";
	if (worse.high < -threshold)
		return "faster";
	if (worse.low >= -threshold && worse.high <= threshold)
		return "no difference";
	*reason = !isfinite(worse.value) ? "a result is not positive"
		  : !isfinite(worse.low) ? "one run has no interval; repeat it with --repeat"
		  : worse.low > 0	 ? "it is slower, but perhaps by less than the threshold"
		  : worse.high < 0
			  ? "it is faster, but perhaps by less than the threshold"
			  : "the runs vary too much; more of them would narrow the interval";
	return UNDECIDED;
}

static void compare_match(cJSON *entry, const struct match *match,
			  const struct comparison_rules *rules, double alpha)
{
	bool lower = measure_lower_is_better(match->result[0]);
	json_set_text(entry, "name", json_result_name(match->result[1]));
	json_set_number(entry, "thread_cnt", json_number(match->point[1], "thread_cnt"));
	json_set_text(entry, "unit", json_text(match->result[0], "unit"));
	json_set(entry, "lower_is_better", cJSON_CreateBool(lower));
	describe_side(json_object(entry, "base"), match->point[0]);
	describe_side(json_object(entry, "new"), match->point[1]);

	const char *reason = why_incomparable(match);
	json_set(entry, "comparable", cJSON_CreateBool(!reason));
	struct change found = { { NAN, NAN, NAN } };
	if (!reason)
		found = change_between(measure_of(match->result[0]), match->point, rules->paired,
				       alpha);
	struct estimate ratio = found.ratio;
	json_set_number(entry, "cpu_wait_removed", found.cpu_wait_removed);
	struct estimate change = { ratio.value - 1, ratio.low - 1, ratio.high - 1 };
	struct estimate negated = { -change.value, -change.high, -change.low };
	json_set_number(entry, "change", change.value);
	json_set_number(entry, "low", change.low);
	json_set_number(entry, "high", change.high);
	json_set_text(entry, "verdict",
		      reason ? UNDECIDED
			     : verdict_of(lower ? change : negated, rules->threshold, &reason));
	json_set_text(entry, "reason", reason);
	differences_of_counters(json_array(entry, "counters"), match->result, match->point);
	json_array(entry, "functions");
}

static void warn_of_unmatched(cJSON *comparison, const GPtrArray *unmatched, const char *side)
{
	if (unmatched->len == 1)
		json_warn(comparison, "not compared, since only %s has it: %s", side,
			  (const char *)unmatched->pdata[0]);
	else if (unmatched->len)
		json_warn(comparison, "not compared, since only %s has them: %s and %u more", side,
			  (const char *)unmatched->pdata[0], unmatched->len - 1);
}

static void gather_warnings(cJSON *comparison, const cJSON *results, const char *side,
			    GHashTable *wordings)
{
	int failed = 0;
	const cJSON *result;
	cJSON_ArrayForEach(result, results) {
		const cJSON *item;
		cJSON_ArrayForEach(item, json_items(result, "warnings")) {
			if (cJSON_IsString(item) &&
			    g_hash_table_add(wordings, warning_wording(item->valuestring)))
				json_warn(comparison, "%s: %s", side, item->valuestring);
		}
		cJSON_ArrayForEach(item, json_items(result, "bench_results")) {
			g_autoptr(GPtrArray) good = point_good_runs(item);
			failed += point_run_count(item) - (int)good->len;
		}
	}
	if (failed)
		json_warn(comparison, "%s: %d of its runs failed, and are left out", side, failed);
}

static int count_verdicts(const cJSON *comparison, const char *verdict)
{
	int count = 0;
	const cJSON *entry;
	cJSON_ArrayForEach(entry, json_items(comparison, "comparisons"))
		count += g_str_equal(json_text(entry, "verdict"), verdict);
	return count;
}

static cJSON *comparison_new(const char *base, const char *changed,
			     const struct comparison_rules *rules)
{
	cJSON *comparison = cJSON_CreateObject();
	json_set_number(comparison, "format", RESULT_FORMAT);
	json_set_text(comparison, "base", base);
	json_set_text(comparison, "new", changed);
	cJSON_AddBoolToObject(comparison, "paired", rules->paired);
	json_set_number(comparison, "threshold", rules->threshold);
	json_set_number(comparison, "confidence", 1 - rules->alpha);
	cJSON_AddFalseToObject(comparison, "regression");
	json_array(comparison, "warnings");
	return comparison;
}

cJSON *comparison_derive(const struct comparison_side *base, const struct comparison_side *changed,
			 const struct comparison_rules *rules, GError **error)
{
	g_autoptr(GPtrArray) only_base = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) only_new = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GArray) matches =
		find_matches(base->results, changed->results, rules->paired, only_base);
	g_array_unref(find_matches(changed->results, base->results, rules->paired, only_new));
	if (!matches->len) {
		(void)FAIL(error, "%s and %s have no configuration and thread count in common",
			   base->label, changed->label);
		return NULL;
	}

	cJSON *comparison = comparison_new(base->label, changed->label, rules);
	cJSON *environment = json_array(comparison, "environment");
	for (guint i = 0; i < matches->len; i++) {
		const struct match *match = &g_array_index(matches, struct match, i);
		differences_of_provenance(environment, match->result);
		/* Bonferroni's correction: all the intervals hold at once. */
		compare_match(json_append(json_array(comparison, "comparisons")), match, rules,
			      rules->alpha / matches->len);
	}
	json_set(comparison, "regression",
		 cJSON_CreateBool(count_verdicts(comparison, "slower") > 0));
	warn_of_unmatched(comparison, only_base, "base");
	warn_of_unmatched(comparison, only_new, "new");
	g_autoptr(GHashTable) wordings =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	gather_warnings(comparison, base->results, "base", wordings);
	gather_warnings(comparison, changed->results, "new", wordings);
	return comparison;
}

bool comparison_is_decided(const cJSON *comparison)
{
	return count_verdicts(comparison, UNDECIDED) == 0;
}

bool comparison_is_complete(const cJSON *comparison)
{
	const cJSON *entry;
	cJSON_ArrayForEach(entry, json_items(comparison, "comparisons")) {
		if (!json_flag(entry, "comparable"))
			return false;
	}
	return true;
}

/* Appends the tree to the list, which owns it. For a characterization, the cost is instructions. */
static bool weigh(struct weighed_profile *weighed, const struct match *match, int side,
		  const struct folder *folder, GPtrArray *trees, GError **error)
{
	const cJSON *point = match->point[side];
	bool counted = measure_of(match->result[side]) == MEASURE_INSTRUCTIONS;
	enum profile_kind kind = counted ? PROFILE_OTHER : PROFILE_CPU;
	const char *name = counted ? "instructions" : NULL;
	bool usable = profile_exists(point, kind, name) &&
		      !json_text(json_get(point, "profile"), "event");
	struct call_tree *tree = usable ? profile_load(folder, point, kind, name, error) : NULL;
	g_ptr_array_add(trees, tree);
	weighed->tree = tree;
	weighed->cost = counted ? point_median(point).value
				: point_cpu_per_work(match->result[side], point);
	return tree || !usable;
}

bool comparison_add_functions(cJSON *comparison, const struct comparison_side *base,
			      const struct comparison_side *changed, const struct folder *output,
			      GPtrArray *base_trees, GPtrArray *new_trees, GError **error)
{
	g_autoptr(GArray) matches = find_matches(base->results, changed->results,
						 json_flag(comparison, "paired"), NULL);
	cJSON *entry = json_items(comparison, "comparisons")->child;
	for (guint i = 0; i < matches->len; i++, entry = entry->next) {
		const struct match *match = &g_array_index(matches, struct match, i);
		struct weighed_profile before;
		struct weighed_profile after;
		if (!weigh(&before, match, 0, base->folder, base_trees, error) ||
		    !weigh(&after, match, 1, changed->folder, new_trees, error))
			return false;
		if (!json_flag(entry, "comparable") ||
		    !growth_describe(entry, before, after, GROWTH_EITHER_WAY))
			continue;
		g_autofree char *label = json_point_label(match->result[1], match->point[1]);
		g_autofree char *title = g_strconcat(label, ": new against base", NULL);
		g_autofree char *path = point_file_path(
			match->result[1], point_threads(match->point[1]), "difference.svg");
		if (!growth_draw(entry, before.tree, after.tree, title, output, path, error))
			return false;
	}
	return true;
}
