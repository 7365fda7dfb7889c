/* What no cause has claimed, and what would decide it. */
#include "analysis/causes/diagnosis.h"
#include "analysis/controls.h"

static struct bottleneck *add(struct diagnosis *diagnosis, double *part,
			      const struct code_place *place)
{
	return diagnosis_add(diagnosis, BOTTLENECK_UNKNOWN, diagnosis_take(part, INFINITY), place);
}

static void claim_unused(struct diagnosis *diagnosis)
{
	const struct thread_wait *wait = diagnosis->unexplained_wait;
	if (diagnosis->unexplained < diagnosis->unused / 3)
		wait = NULL;
	struct bottleneck *bottleneck =
		add(diagnosis, &diagnosis->unused, wait ? &wait->place : NULL);
	if (wait) {
		diagnosis->blocking += fmax(0, bottleneck->lost - diagnosis->idle_spin);
		text_set(&bottleneck->object, wait->object);
		bottleneck_note(
			bottleneck, "%s; look at their callers in the wait flamegraph",
			wait->on == ACTIVITY_TIMER
				? "threads sleep there on a timer, and do not at the lowest thread "
				  "count: they may back off from a lock, or poll for work"
			: wait->by.tid
				? "threads wait there for each other, either in turn or for work"
				: "threads wait there, but what for was not seen");
	} else if (diagnosis->own.serves && diagnosis->own.has_waits) {
		bottleneck_note(bottleneck,
				"the server's threads had nothing to do, so the client may send "
				"too little; more connections or client threads would tell");
	} else if (diagnosis->own.has_waits) {
		bottleneck_note(bottleneck,
				"CPUs were left unused, but no wait and no serial code was seen to "
				"explain it; a longer run gives more samples");
	} else {
		bottleneck_note(
			bottleneck,
			"CPUs were left unused, and nothing tells who waited for whom; that "
			"takes a profiled run without --no-waits");
	}
}

static const char *what_controls_left(const struct diagnosis *diagnosis)
{
	struct control_findings found =
		controls_judge(&diagnosis->own.point->controls, diagnosis_cpu_growth(diagnosis));
	if (found.excluded)
		return "the control runs do not explain it; a longer run gives more samples";
	return found.core * found.memory > 1 ? "the control runs explain only a part of that"
					     : "the control runs vary too much to tell memory from "
					       "a shared core or extra work";
}

static const char *what_would_explain_cpu(const struct diagnosis *diagnosis)
{
	const struct point *point = diagnosis->own.point;
	if (point->controls.alone.len)
		return what_controls_left(diagnosis);
	if (diagnosis->own.serves)
		return "the flamegraph of the difference shows where";
	if (!controls_would_matter(point))
		return "that is too small a part of the loss for control runs";
	return controls_obstacle(diagnosis->result, point)
		       ?: "control runs would tell memory from a shared core or extra work; they "
			  "need a command to start, --budget to spare, and no --no-explain";
}

/* What grew where threads wait for a lock has been claimed for that lock. */
static const struct code_place *unclaimed_growth(const struct diagnosis *diagnosis)
{
	FOR_EACH(grown, diagnosis->scaling->change.functions) {
		if (!diagnosis_waits_for_lock_in(diagnosis, grown->place.name))
			return &grown->place;
	}
	return NULL;
}

static void claim_cpu(struct diagnosis *diagnosis)
{
	diagnosis->scaling->unexplained_cpu = fmax(diagnosis->cpu, 0);
	struct bottleneck *bottleneck =
		add(diagnosis, &diagnosis->cpu, unclaimed_growth(diagnosis));
	bottleneck_note(bottleneck, "the same work takes %.2fx the CPU time",
			diagnosis_cpu_growth(diagnosis));
	bottleneck_note(bottleneck, "%s", what_would_explain_cpu(diagnosis));
}

/* The profiled run may have waited a little less than the timed ones, which is no further cause. */
static void round_up_waits(struct diagnosis *diagnosis)
{
	double rest = diagnosis->unused - diagnosis->unexplained - diagnosis->absent;
	if (!(rest > 0 && rest < diagnosis->blocking / 2))
		return;
	FOR_EACH(bottleneck, diagnosis->scaling->bottlenecks) {
		if (bottleneck->kind == BOTTLENECK_LOCK ||
		    bottleneck->kind == BOTTLENECK_DEPENDENCY) {
			bottleneck->lost += diagnosis_take(&diagnosis->unused, rest);
			diagnosis->blocking += rest;
			return;
		}
	}
}

void unknown_claim(struct diagnosis *diagnosis)
{
	diagnosis->scaling->unexplained_cpu = fmax(0, diagnosis->cpu);
	round_up_waits(diagnosis);
	if (!diagnosis->window_is_work) {
		double rest = fmax(0, diagnosis->unused + diagnosis->cpu);
		diagnosis->unused = diagnosis->cpu = 0;
		bottleneck_note(add(diagnosis, &rest, NULL),
				"the score seems to be the rate of only a part of the window; "
				"markers, --function or --start-on would confine the window to it");
	}
	claim_unused(diagnosis);
	claim_cpu(diagnosis);
	bottleneck_note(add(diagnosis, &diagnosis->runnable, NULL),
			"threads were ready to run although CPUs were free, so they shared one or "
			"woke slowly; try --pin, which gives each thread a CPU of its own");
}
