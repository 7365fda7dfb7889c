#include "analysis/comparison.h"

#include "analysis/differences.h"
#include "analysis/growth.h"
#include "analysis/measure.h"
#include "analysis/point.h"
#include "analysis/wait_growth.h"
#include "base/error.h"

/* Lone configurations, and those of one plan with two commands, match whatever their names. */
static char *matching_key(const struct result *result, bool lone, bool paired)
{
	if (lone || paired)
		return g_strdup_printf("%d", lone ? 0 : result->plan.index);
	return g_strdup(result_name(result));
}

/* An array of struct point_pair. Names the points that `others` lacks in `unmatched`. */
static GArray *find_pairs(const struct result_list *own, const struct result_list *others,
			  bool paired, GPtrArray *unmatched)
{
	GArray *pairs = g_array_new(false, false, sizeof(struct point_pair));
	bool lone = own->len == 1 && others->len == 1;
	g_autoptr(GHashTable) counterparts =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	FOR_EACH(result, *others)
		g_hash_table_insert(counterparts, matching_key(result, lone, paired), result);
	FOR_EACH(result, *own) {
		g_autofree char *key = matching_key(result, lone, paired);
		const struct result *other = g_hash_table_lookup(counterparts, key);
		FOR_EACH(point, result->points) {
			const struct point *twin =
				other ? result_point(other, point->threads) : NULL;
			struct point_pair pair = { { result, other }, { point, twin } };
			if (twin)
				g_array_append_val(pairs, pair);
			else
				g_ptr_array_add(unmatched, point_label(result, point));
		}
	}
	return pairs;
}

static void describe_side(struct side_summary *side, const struct point *point, bool with_figures)
{
	const struct summary *summary = &point->summary;
	side->count = summary->count;
	side->failed = point->failed_runs;
	if (!with_figures)
		return;
	side->median = summary->median;
	side->low = summary->low;
	side->high = summary->high;
	FOR_EACH(number, point->values)
		numbers_add(&side->values, number->value);
}

static bool measure_alike(const struct point_pair *pair)
{
	const struct result *base = pair->result[0], *changed = pair->result[1];
	const char *scales[] = { measure_score_scale(base), measure_score_scale(changed) };
	return (!scales[0] || !scales[1] || g_str_equal(scales[0], scales[1])) &&
	       base->measure.kind == changed->measure.kind &&
	       base->measure.lower_is_better == changed->measure.lower_is_better &&
	       g_strcmp0(base->unit, changed->unit) == 0;
}

static bool has_result(const struct point_pair *pair, int side)
{
	return isfinite(pair->point[side]->summary.median);
}

/* An entry has one unit, so the figures of sides that have two are left out. */
static void describe_sides(struct compared_point *entry, const struct point_pair *pair)
{
	bool both = has_result(pair, 0) && has_result(pair, 1);
	bool with_figures = !both || measure_alike(pair);
	const struct result *measured = pair->result[!has_result(pair, 0)];
	text_set(&entry->unit, with_figures ? measured->unit : NULL);
	entry->lower_is_better = measured->measure.lower_is_better;
	describe_side(&entry->base, pair->point[0], with_figures);
	describe_side(&entry->changed, pair->point[1], with_figures);
	if (both && with_figures)
		differences_of_counters(&entry->counters, pair);
}

static const char *why_incomparable(const struct point_pair *pair)
{
	const struct result *base = pair->result[0];
	if (!has_result(pair, 0))
		return "the base has no result";
	if (!has_result(pair, 1))
		return "the new side has no result";
	if (!measure_alike(pair))
		return "the two sides measure different things";
	if (base->measure.kind != MEASURE_SCORE &&
	    pair->point[0]->metrics.window.kind != pair->point[1]->metrics.window.kind)
		return "the two sides measure different windows; choose one with --window";
	if (base->measure.kind == MEASURE_SECONDS && base->plan.uses_time)
		return "the command runs for {time}, so its length says nothing of its speed";
	return NULL;
}

/* `worse` bounds the change, signed so that above zero is worse. */
static enum change_verdict verdict_of(struct estimate worse, double threshold, const char **reason)
{
	if (worse.low > threshold)
		return VERDICT_SLOWER;
	if (worse.high < -threshold)
		return VERDICT_FASTER;
	if (worse.low >= -threshold && worse.high <= threshold)
		return VERDICT_SAME;
	*reason = !isfinite(worse.value) ? "a result is not positive"
		  : !isfinite(worse.low) ? "one run has no interval; repeat it with --repeat"
		  : worse.low > 0	 ? "it is slower, but perhaps by less than the threshold"
		  : worse.high < 0
			  ? "it is faster, but perhaps by less than the threshold"
			  : "the runs vary too much; more of them would narrow the interval";
	return VERDICT_UNDECIDED;
}

/* Sampling slows a side down, so only the verdict that the other side is slower is safe from it. */
static bool sampling_may_explain(const struct point_pair *pair, enum change_verdict verdict)
{
	bool base = point_includes_sampling(pair->point[0]),
	     changed = point_includes_sampling(pair->point[1]);
	return base != changed && verdict != (base ? VERDICT_SLOWER : VERDICT_FASTER);
}

static void compare_pair(struct compared_point *entry, const struct point_pair *pair,
			 const struct comparison_rules *rules, double alpha)
{
	entry->pair = g_memdup2(pair, sizeof(*pair));
	entry->name = g_strdup(result_name(pair->result[1]));
	entry->threads = pair->point[1]->threads;
	entry->counts_clients = pair->point[1]->counts_clients;
	describe_sides(entry, pair);

	const char *reason = why_incomparable(pair);
	entry->comparable = !reason;
	struct change found = reason ? (struct change){ { NAN, NAN, NAN } }
				     : change_between(pair, rules->paired, alpha);
	entry->cpu_wait_removed = found.cpu_wait_removed;
	entry->change = found.ratio.value - 1;
	entry->low = found.ratio.low - 1;
	entry->high = found.ratio.high - 1;
	struct estimate worse =
		entry->lower_is_better
			? (struct estimate){ entry->change, entry->low, entry->high }
			: (struct estimate){ -entry->change, -entry->high, -entry->low };
	entry->verdict = reason ? VERDICT_UNDECIDED : verdict_of(worse, rules->threshold, &reason);
	if (!reason && sampling_may_explain(pair, entry->verdict)) {
		entry->verdict = VERDICT_UNDECIDED;
		reason = "only one side's result includes the sampling; measure both again with "
			 "the same --profile-runs";
	}
	entry->reason = g_strdup(reason);
	/* One count of instructions decides, but shows nothing of how counts vary. */
	if (entry->base.count < 2 || entry->changed.count < 2)
		entry->low = entry->high = NAN;
}

static void warn_of_unmatched(struct warning_list *warnings, const GPtrArray *unmatched,
			      const char *side)
{
	if (unmatched->len == 1)
		warnings_add(warnings, WARNING_NOT_COMPARED,
			     "not compared, since only %s has it: %s", side,
			     (const char *)unmatched->pdata[0]);
	else if (unmatched->len)
		warnings_add(warnings, WARNING_NOT_COMPARED,
			     "not compared, since only %s has them: %s and %u more", side,
			     (const char *)unmatched->pdata[0], unmatched->len - 1);
}

/* `seen` borrows the warnings so far, without their side: one that both sides have is told once. */
static void gather_warnings(struct warning_list *warnings, const struct result_list *results,
			    const char *side, struct warning_list *seen)
{
	int failed = 0;
	FOR_EACH(result, *results) {
		FOR_EACH(warning, result->warnings) {
			if (!warnings_have(seen, warning))
				warnings_add(warnings, warning->code, "%s: %s", side,
					     list_add(seen, warning)->text);
		}
		FOR_EACH(point, result->points)
			failed += point->failed_runs;
	}
	if (failed)
		warnings_add(warnings, WARNING_FAILED_RUNS,
			     "%s: %d of its runs failed, and are left out", side, failed);
}

static bool has_verdict(const struct comparison *comparison, enum change_verdict verdict)
{
	FOR_EACH(entry, comparison->points) {
		if (entry->verdict == verdict)
			return true;
	}
	return false;
}

struct comparison *comparison_derive(const struct comparison_side *base,
				     const struct comparison_side *changed,
				     const struct comparison_rules *rules, GError **error)
{
	g_autoptr(GPtrArray) only_base = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) only_new = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GArray) pairs =
		find_pairs(base->results, changed->results, rules->paired, only_base);
	g_array_unref(find_pairs(changed->results, base->results, rules->paired, only_new));
	if (!pairs->len) {
		(void)FAIL(error,
			   "%s and %s have no configuration and thread or client count in common",
			   base->label, changed->label);
		return NULL;
	}

	struct comparison *comparison = model_new(comparison);
	*comparison = (struct comparison){ RESULT_FORMAT, .paired = rules->paired,
					   .threshold = rules->threshold,
					   .confidence = 1 - rules->alpha };
	text_set(&comparison->base, base->label);
	text_set(&comparison->changed, changed->label);
	/* Bonferroni's correction: all the intervals hold at once. */
	for (guint i = 0; i < pairs->len; i++)
		compare_pair(model_append(compared_point, &comparison->points),
			     &g_array_index(pairs, struct point_pair, i), rules,
			     rules->alpha / pairs->len);
	comparison->regression = has_verdict(comparison, VERDICT_SLOWER);
	warn_of_unmatched(&comparison->warnings, only_base, "base");
	warn_of_unmatched(&comparison->warnings, only_new, "new");
	struct warning_list seen = { 0 };
	gather_warnings(&comparison->warnings, base->results, "base", &seen);
	gather_warnings(&comparison->warnings, changed->results, "new", &seen);
	list_release(&seen.any);
	return comparison;
}

bool comparison_is_decided(const struct comparison *comparison)
{
	return !has_verdict(comparison, VERDICT_UNDECIDED);
}

bool comparison_is_complete(const struct comparison *comparison)
{
	FOR_EACH(entry, comparison->points) {
		if (!entry->comparable)
			return false;
	}
	return true;
}

struct profile *compared_profile(const struct compared_point *entry, int side)
{
	const struct point *point = entry->pair->point[side];
	if (point->profile.sampling.event)
		return NULL;
	if (entry->pair->result[side]->measure.kind == MEASURE_INSTRUCTIONS)
		return point_profile(point, PROFILE_OTHER, "instructions");
	return point_profile(point, PROFILE_CPU, NULL);
}

/* For a characterization, the cost is instructions. */
static struct weighed_profile weigh(const struct compared_point *entry, int side)
{
	const struct result *result = entry->pair->result[side];
	const struct point *point = entry->pair->point[side];
	const struct profile *profile = compared_profile(entry, side);
	bool counted = result->measure.kind == MEASURE_INSTRUCTIONS;
	return (struct weighed_profile){ profile ? profile->tree : NULL,
					 counted ? point->summary.median
						 : point_cpu_per_work(result, point) };
}

/* Of paired runs: new over base in CPU time per unit of work, give or take one standard error. */
static struct estimate cpu_ratio(const struct point_pair *pair)
{
	const double outside_one_error = 0.3173;
	g_autoptr(GArray) base = sample_new(), changed = sample_new();
	for (int side = 0; side < 2; side++) {
		FOR_EACH_TIMED_RUN(run, pair->point[side])
			sample_add(side ? changed : base,
				   run_succeeded(run) ? run_cpu_per_work(pair->result[side], run)
						      : NAN);
	}
	bool in_step =
		base->len == changed->len && base->len == (guint)point_timed_runs(pair->point[0]);
	return sample_ratio(base, changed, in_step, outside_one_error);
}

double compared_samples_needed(const struct compared_point *entry)
{
	if (entry->verdict != VERDICT_SLOWER && entry->verdict != VERDICT_FASTER)
		return 0;
	double change = cpu_ratio(entry->pair).value - 1;
	return growth_samples_needed(change);
}

void compare_functions(struct compared_point *entry, bool paired)
{
	if (!entry->comparable)
		return;
	struct weighed_profile before = weigh(entry, 0), after = weigh(entry, 1);
	struct estimate ratio = cpu_ratio(entry->pair);
	/* Only these runs vary their sampling frequency. Others need the wider margin of error. */
	bool varied = paired && !point_includes_sampling(entry->pair->point[0]);
	if (varied && entry->pair->result[0]->measure.kind != MEASURE_INSTRUCTIONS &&
	    ratio.low > 0) {
		after.cost = before.cost * ratio.value;
		after.error = fmax(log(ratio.high / ratio.low) / 2, DBL_EPSILON);
	}
	growth_describe(&entry->moved, before, after, GROWTH_EITHER_WAY);
	wait_growth_describe(&entry->waits, entry->pair);
}
