#include "analysis/controls.h"

#include "analysis/point.h"
#include "analysis/speedup.h"

/* In shorter runs, the start of threads and the machine's noise hide what a helper does. */
static const double LEAST_CPU_SECONDS = 0.05;
/* Of the CPU time per unit of work; single runs give no idea of the noise, so they need more. */
static const double LEAST_GROWTH = 1.08, LEAST_GROWTH_OF_ONE_RUN = 1.3;
/* Of the busy CPUs. */
static const double LEAST_PARALLELISM = 1.25;

static struct description describe_costs(const struct result *result, const struct point *point)
{
	g_autoptr(GArray) costs = sample_new();
	FOR_EACH_TIMED_RUN(run, point)
		sample_add(costs, run_cpu_per_work(result, run));
	return sample_describe(costs);
}

static double busy_cpus(const struct point *point)
{
	return point->metrics.time.cpu / point->metrics.window.seconds;
}

int controls_helper_count(const struct result *result, const struct point *point)
{
	const struct point *baseline = speedup_baseline(result);
	double used = fmin(point->threads, floor(point_usable_cpus(result, point)));
	return (int)fmax(used - baseline->threads, 0);
}

bool controls_may_help(const struct result *result, const struct point *point)
{
	const struct point *baseline = speedup_baseline(result);
	if (!baseline || point->failed_runs || baseline->failed_runs ||
	    !(point->profile.sampling.samples > 0) || !controls_helper_count(result, point))
		return false;
	struct description own = describe_costs(result, point);
	struct description base = describe_costs(result, baseline);
	bool has_one_run = MIN(point->summary.count, baseline->summary.count) < 2;
	return baseline->metrics.time.cpu >= LEAST_CPU_SECONDS &&
	       busy_cpus(point) >= LEAST_PARALLELISM * busy_cpus(baseline) &&
	       own.min > base.median.value &&
	       own.median.value >=
		       (has_one_run ? LEAST_GROWTH_OF_ONE_RUN : LEAST_GROWTH) * base.median.value;
}

bool controls_are_needed(const struct point *point)
{
	const struct point_scaling *scaling = &point->scaling;
	return scaling->cause && scaling->unexplained_cpu > 0.25 * scaling->lost;
}
