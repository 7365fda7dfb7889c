/*
 * A run of n threads has n times its window in thread time. Each cause takes a share of that, and a
 * unit of work takes n / speed of it. So with the ideal speed-up I and the real one S, a cause
 * whose share went from b at the baseline to p has cost p I - b S, and the four add up to I - S.
 */
#include "analysis/scaling.h"

#include "analysis/finding.h"
#include "analysis/growth.h"
#include "analysis/point.h"
#include "analysis/speedup.h"
#include "analysis/waiting.h"

/* NULL if the samples are of another event than time. */
static const struct call_tree *cpu_tree(const struct point *point)
{
	return point->profile.sampling.event ? NULL : point->profile.cpu.tree;
}

/* Thread-seconds in which work was held up: not idling, and not waiting for others to finish. */
static double held_up_seconds(const struct point *point, const struct run *run)
{
	double coordinating = waiting_of_coordinators(run, point->threads);
	double blocked = blocked_without_idle(&run->metrics.time);
	struct peer_waits waits = waiting_for_peers(point->profile.wait.tree);
	return fmax(0, blocked * (1 - waits.at_barriers) -
			       fmax(blocked * waits.joining, coordinating));
}

/*
 * Each cause's share of the thread time in the typical run; a mean would blame what disturbed a
 * single run. `least_working` is the share that the work would take at the baseline's cost.
 */
static struct losses split_thread_time(const struct result *result, const struct point *point,
				       double least_working)
{
	const struct run *run = point_typical_run(point);
	if (!run || isnan(run->metrics.time.blocked))
		return (struct losses){ NAN, NAN, NAN, NAN };
	double whole = point_workers(result, point) * run->metrics.window.seconds;
	double on_cpu = run->metrics.time.cpu / whole;
	/*
	 * OpenMP spins at its barriers for a while: that is waiting too. Its share is that of all
	 * runs together, so it is believed only as far as this run has CPU time to spare.
	 */
	double spinning = fmin(on_cpu * waiting_for_peers(cpu_tree(point)).at_barriers,
			       fmax(0, on_cpu - least_working));
	struct losses shares = { .cpu_cost = on_cpu - spinning,
				 .cpu_wait = run->metrics.time.runnable / whole };
	double unused = 1 - shares.cpu_cost - shares.cpu_wait;
	shares.blocking = fmin(held_up_seconds(point, run) / whole, fmax(unused, 0));
	shares.serial = unused - shares.blocking;
	return shares;
}

static struct weighed_profile weigh(const struct result *result, const struct point *point)
{
	return (struct weighed_profile){ cpu_tree(point), point_cpu_per_work(result, point) };
}

static void explain_point(const struct result *result, const struct point *baseline,
			  struct losses base, struct point *point)
{
	struct losses own =
		split_thread_time(result, point, base.cpu_cost * point->summary.efficiency);
	if (!isfinite(base.serial) || !isfinite(own.serial)) {
		reason_set(&point->metrics.unavailable, "scaling", REASON_NOT_APPLICABLE,
			   "the threads' time was not measured");
		return;
	}
	double ideal = point->summary.ideal, speedup = point->summary.speedup;
	struct point_scaling *scaling = &point->scaling;
	scaling->lost = ideal - speedup;
	scaling->causes = (struct losses){
		.serial = own.serial * ideal - base.serial * speedup,
		.blocking = own.blocking * ideal - base.blocking * speedup,
		.cpu_wait = own.cpu_wait * ideal - base.cpu_wait * speedup,
		.cpu_cost = own.cpu_cost * ideal - base.cpu_cost * speedup,
	};
	waiting_describe_worst(&scaling->blocked_in, point->profile.wait.tree);
	growth_describe(&scaling->change, weigh(result, baseline), weigh(result, point), GROWTH_UP);
	finding_derive(result, baseline, point);
}

void scaling_explain(struct result *result)
{
	const struct point *baseline = speedup_baseline(result);
	struct losses base =
		baseline ? split_thread_time(result, baseline, 0) : (struct losses){ 0 };
	FOR_EACH(point, result->points) {
		model_clear(point_scaling, &point->scaling);
		if (baseline && point->summary.ideal > 1)
			explain_point(result, baseline, base, point);
	}
}
