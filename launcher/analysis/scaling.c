#include "analysis/scaling.h"

#include "analysis/bottlenecks.h"
#include "analysis/causes/wait_kinds.h"
#include "analysis/finding.h"
#include "analysis/growth.h"
#include "analysis/measure.h"
#include "analysis/point.h"
#include "analysis/sharing.h"
#include "analysis/speedup.h"
#include "flamegraph/own_code.h"

/* From this efficiency up, a program scales well, unless it may as well be below the second. */
static const double GOOD_EFFICIENCY = 0.85, DOUBTFUL_EFFICIENCY = 0.7;

static struct weighed_profile weigh(const struct result *result, const struct point *point)
{
	const struct point_profiles *profile = &point->profile;
	return (struct weighed_profile){ profile->sampling.event ? NULL : profile->cpu.tree,
					 point_cpu_per_work(result, point) };
}

static bool is_about(double ratio, double expected)
{
	return fabs(log(ratio / expected)) < 0.1;
}

/*
 * A score that is the rate of the whole window goes with a window of fixed time, fixed work, or
 * fixed work for each thread.
 */
static bool window_is_work(const struct diagnosis *diagnosis)
{
	double time = diagnosis->own.seconds / diagnosis->base.seconds;
	double work = time * diagnosis->speedup;
	return diagnosis->result->measure.kind != MEASURE_SCORE || is_about(work, 1) ||
	       is_about(work, diagnosis->ideal) || fabs(log(time)) < 0.05;
}

/* The share of the time from the first call to the last return in which some call ran, or 1. */
static double share_in_calls(const struct point_evidence *evidence)
{
	const struct window_metrics *window = &evidence->point->metrics.window;
	return fmin(1, window->seconds / window->calls_span);
}

/* Divides the loss into its three parts. */
static void start(struct diagnosis *diagnosis)
{
	const struct point_evidence *base = &diagnosis->base, *own = &diagnosis->own;
	diagnosis->speedup = own->point->summary.speedup;
	diagnosis->ideal = own->point->summary.ideal;
	/* A runtime's helper threads cost only what the others wait for them, or for a CPU. */
	double base_cpu = base->cpu - base->helper_cpu;
	double base_runnable = base->runnable - base->helper_runnable;
	/* A program may keep more threads busy than it is asked for. */
	diagnosis->unit = fmax(base->asked, base_cpu + base_runnable);
	diagnosis->window_is_work = window_is_work(diagnosis);
	diagnosis->calls_cover = measure_is_counted(diagnosis->result)
					 ? fmin(share_in_calls(base), share_in_calls(own))
					 : 1;
	diagnosis->scaling->lost = diagnosis->ideal - diagnosis->speedup;
	diagnosis->cpu = diagnosis_cost(diagnosis, own->cpu - own->helper_cpu, base_cpu);
	diagnosis->runnable =
		diagnosis_cost(diagnosis, own->runnable - own->helper_runnable, base_runnable);
	diagnosis->unused = diagnosis->scaling->lost - diagnosis->cpu - diagnosis->runnable;
}

/* The efficiency between the point's best run and the baseline's worst, or the other way round. */
static double extreme_efficiency(const struct diagnosis *diagnosis, bool best)
{
	const struct summary *own = &diagnosis->own.point->summary;
	const struct summary *base = &diagnosis->base.point->summary;
	bool least = best == diagnosis->result->measure.lower_is_better;
	return measure_speed(diagnosis->result, least ? own->min : own->max) /
	       measure_speed(diagnosis->result, least ? base->max : base->min) / diagnosis->ideal;
}

/* Whether the speed-up is below the diagnosis's ideal by more than the runs vary. */
static bool surely_loses(const struct diagnosis *diagnosis)
{
	const struct summary *summary = &diagnosis->own.point->summary;
	double highest = summary->efficiency_high * summary->ideal / diagnosis->ideal;
	return fmin(highest, extreme_efficiency(diagnosis, true)) < 1;
}

static void blame_noise(struct diagnosis *diagnosis)
{
	bottleneck_note(diagnosis_add(diagnosis, BOTTLENECK_UNKNOWN,
				      fmax(0, diagnosis_lost(diagnosis)), NULL),
			"the runs vary too much; raise --repeat");
}

/*
 * With more threads than CPUs, much of the ideal is out of any program's reach. Threads that sleep
 * or queue then cost nothing as long as the CPUs are busy, so the rest of the loss is divided
 * again, in CPUs instead of threads: those that were left unused, and those that did more for the
 * same work.
 */
static void explain_within_cpus(struct diagnosis diagnosis)
{
	struct point_scaling *scaling = diagnosis.scaling;
	double cpus = diagnosis_cpus(&diagnosis), ideal = diagnosis.ideal;
	diagnosis.unit = diagnosis.base.cpu - diagnosis.base.helper_cpu;
	diagnosis.ideal = fmax(cpus / diagnosis.unit, diagnosis.speedup);
	if (diagnosis.own.serves || !(diagnosis.own.asked > cpus && diagnosis.ideal < ideal))
		return;
	scaling->attainable = diagnosis.ideal;
	scaling->unexplained_cpu = 0;
	model_truncate(bottleneck, &scaling->bottlenecks, 0);
	bool loses = diagnosis.speedup < GOOD_EFFICIENCY * diagnosis.ideal;
	if (loses && !surely_loses(&diagnosis)) {
		blame_noise(&diagnosis);
	} else if (loses) {
		diagnosis.is_within_cpus = true;
		diagnosis.runnable = 0;
		diagnosis.cpu = diagnosis_cost(
			&diagnosis, diagnosis.own.cpu - diagnosis.own.helper_cpu, diagnosis.unit);
		diagnosis.unused = diagnosis_lost(&diagnosis) - diagnosis.cpu;
		bottlenecks_find(&diagnosis);
	}
	bottleneck_note(
		diagnosis_add(&diagnosis, BOTTLENECK_OVERSUBSCRIBED, ideal - diagnosis.ideal, NULL),
		"%.1fx is the most that this work allows on %.3g usable CPU%s", diagnosis.ideal,
		cpus, cpus == 1 ? "" : "s");
}

static enum outcome judge(const struct diagnosis *diagnosis)
{
	const struct summary *summary = &diagnosis->own.point->summary;
	if (summary->efficiency >= GOOD_EFFICIENCY) {
		double least = fmax(summary->efficiency_low, extreme_efficiency(diagnosis, false));
		/* Few runs bound the median loosely even if they agree; many have their outliers.
		 */
		bool agree = extreme_efficiency(diagnosis, true) < 1.3 * least;
		return summary->efficiency_low >= DOUBTFUL_EFFICIENCY ||
				       (least >= DOUBTFUL_EFFICIENCY && agree)
			       ? OUTCOME_SCALES
			       : OUTCOME_NOISY;
	}
	return surely_loses(diagnosis) ? OUTCOME_LOSES : OUTCOME_NOISY;
}

/* `before` is the diagnosis as it started. */
static struct losses four_causes(const struct diagnosis *before, const struct diagnosis *after)
{
	double blocking = after->blocking;
	if (!before->own.has_waits)
		blocking = CLAMP(diagnosis_cost(before, evidence_blocked(&before->own),
						evidence_blocked(&before->base)),
				 0, fmax(0, before->unused));
	return (struct losses){ .serial = before->unused + after->idle_spin - blocking,
				.blocking = blocking,
				.cpu_wait = before->runnable,
				.cpu_cost = before->cpu - after->idle_spin };
}

static enum cause largest_cause(const struct losses *losses)
{
	const double by_cause[] = { [CAUSE_SERIAL] = losses->serial,
				    [CAUSE_BLOCKING] = losses->blocking,
				    [CAUSE_CPU_WAIT] = losses->cpu_wait,
				    [CAUSE_CPU_COST] = losses->cpu_cost };
	enum cause largest = CAUSE_SERIAL;
	for (enum cause cause = CAUSE_SERIAL; cause <= CAUSE_CPU_COST; cause++)
		largest = by_cause[cause] > by_cause[largest] ? cause : largest;
	return largest;
}

/* What the function called in its longest waits, or NULL. */
static const char *callee_in(const struct call_tree *waits, const char *function)
{
	if (!waits)
		return NULL;
	g_autofree struct own_frame *own = call_tree_own_frames(waits);
	const char *callee = NULL;
	double longest = 0;
	for (uint32_t i = 1; i < call_tree_node_count(waits); i++) {
		double weight = call_tree_node(waits, i).self;
		if (weight > longest && own[i].node && own[i].call &&
		    g_strcmp0(call_tree_node(waits, own[i].node).frame.name, function) == 0) {
			longest = weight;
			callee = call_tree_node(waits, own[i].library ?: own[i].call).frame.name;
		}
	}
	return callee;
}

static void describe_blocking(struct blocked_place *into, const struct point_evidence *evidence)
{
	g_autoptr(GArray) groups = wait_groups(evidence);
	const struct wait_group *worst = NULL;
	double total = 0;
	for (guint i = 0; i < groups->len; i++) {
		const struct wait_group *group = &g_array_index(groups, struct wait_group, i);
		if (group->kind == WAIT_IDLE || !(group->slept > 0))
			continue;
		total += group->slept;
		worst = !worst || group->slept > worst->slept ? group : worst;
	}
	if (!worst)
		return;
	model_assign(code_place, &into->place, &worst->longest->place);
	text_set(&into->call, callee_in(evidence->point->profile.wait.tree, into->place.name));
	into->share = worst->slept / total;
}

static void explain_point(const struct result *result, const struct point *baseline,
			  struct point *point)
{
	struct point_scaling *scaling = &point->scaling;
	struct diagnosis diagnosis = { result, .scaling = scaling };
	if (!evidence_of(&diagnosis.base, result, baseline) ||
	    !evidence_of(&diagnosis.own, result, point)) {
		reason_set(&point->metrics.unavailable, "scaling", REASON_NOT_APPLICABLE,
			   "the threads' time was not measured");
		return;
	}
	start(&diagnosis);
	const struct diagnosis before = diagnosis;
	if (diagnosis.window_is_work)
		growth_describe(&scaling->change, weigh(result, baseline), weigh(result, point),
				GROWTH_UP);
	sharing_derive(point);
	bottlenecks_find(&diagnosis);
	scaling->causes = four_causes(&before, &diagnosis);
	describe_blocking(&scaling->blocked_in, &diagnosis.own);
	explain_within_cpus(before);

	enum outcome outcome = judge(&diagnosis);
	if (outcome == OUTCOME_LOSES)
		scaling->cause = largest_cause(&scaling->causes);
	else
		model_truncate(bottleneck, &scaling->bottlenecks, 0);
	if (outcome == OUTCOME_NOISY)
		blame_noise(&diagnosis);
	finding_derive(point, baseline, outcome);
}

/*
 * Version 0.1.0 stored a diagnosis without the evidence from which it could be made again. It is
 * known by its lack of `unexplained_cpu`, and stands for as long as the loss is the same.
 */
static bool has_stored_diagnosis(const struct point *point)
{
	return isnan(point->scaling.unexplained_cpu) &&
	       fabs(point->scaling.lost - (point->summary.ideal - point->summary.speedup)) < 1e-9;
}

void scaling_explain(struct result *result)
{
	const struct point *baseline = speedup_baseline(result);
	FOR_EACH(point, result->points) {
		if (has_stored_diagnosis(point))
			continue;
		model_clear(point_scaling, &point->scaling);
		if (baseline && point->summary.ideal > 1)
			explain_point(result, baseline, point);
	}
	const struct point *lead = finding_lead(result);
	result->scaling.lead = lead ? lead->threads : 0;
}
