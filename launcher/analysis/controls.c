#include "analysis/controls.h"

#include "analysis/point.h"
#include "analysis/speedup.h"

/* In shorter runs, the start of threads and the machine's noise hide what a helper does. */
static const double LEAST_CPU_SECONDS = 0.05;
/* Of the CPU time per unit of work; single runs give no idea of the noise, so they need more. */
static const double LEAST_GROWTH = 1.08, LEAST_GROWTH_OF_ONE_RUN = 1.3;
/* Of the busy CPUs. */
static const double LEAST_PARALLELISM = 1.25;
/* A control that slows the baseline by less shows nothing. */
static const double LEAST_SLOWDOWN = 0.07;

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

/* A run that the user interrupted says nothing against the program. */
static bool has_failed(const struct point *point)
{
	return point->failed_runs && point_finished_runs(point);
}

const char *controls_obstacle(const struct result *result, const struct point *point)
{
	const struct point *baseline = speedup_baseline(result);
	if (!baseline || has_failed(point) || has_failed(baseline))
		return "control runs would tell why, but some runs failed";
	if (!(point->profile.sampling.samples > 0))
		return "control runs would tell why, but they need a profile";
	if (!controls_helper_count(result, point) ||
	    !(busy_cpus(point) >= LEAST_PARALLELISM * busy_cpus(baseline)))
		return "the threads hardly ran at once, so control runs could not tell why";
	if (!(baseline->metrics.time.cpu >= LEAST_CPU_SECONDS))
		return "control runs would tell why, but they need a longer run";
	struct description own = describe_costs(result, point);
	struct description base = describe_costs(result, baseline);
	bool has_one_run = MIN(point->summary.count, baseline->summary.count) < 2;
	bool stands_out =
		own.min > base.median.value &&
		own.median.value >=
			(has_one_run ? LEAST_GROWTH_OF_ONE_RUN : LEAST_GROWTH) * base.median.value;
	return stands_out ? NULL
			  : "that is within the runs' noise, so no control runs were made; raise "
			    "--repeat, or use a quieter machine";
}

bool controls_may_help(const struct result *result, const struct point *point)
{
	return !controls_obstacle(result, point);
}

bool controls_would_matter(const struct point *point)
{
	const struct summary *summary = &point->summary;
	return point->scaling.unexplained_cpu >
	       0.25 * (fmin(summary->ideal, point->scaling.attainable) - summary->speedup);
}

bool controls_are_needed(const struct point *point)
{
	return point->scaling.cause && controls_would_matter(point);
}

/*
 * Noise only adds CPU time, so `high` leaves out the slowest of three or more runs. But a guest's
 * CPUs move about the host, and a run may share nothing with the helpers, so `usual_low` leaves out
 * the fastest of four or more.
 */
struct costs {
	double low, usual_low, median, high, highest;
};

static struct costs costs_of(const struct number_list *numbers)
{
	g_autoptr(GArray) values = sample_new();
	FOR_EACH(number, *numbers)
		sample_add(values, number->value);
	if (!values->len)
		return (struct costs){ NAN, NAN, NAN, NAN, NAN };
	sample_sort(values);
	const double *sorted = (const double *)values->data;
	guint last = values->len - 1;
	return (struct costs){ sorted[0], sorted[values->len > 3], sample_median(values),
			       sorted[last - (values->len > 2)], sorted[last] };
}

/* The ratio of the medians, or 1 if the runs overlap or hardly differ. */
static double slowdown(struct costs beside, struct costs without)
{
	double ratio = beside.median / without.median;
	bool stands_out = beside.low > without.high ||
			  beside.usual_low > (1 + 2 * LEAST_SLOWDOWN) * without.high;
	return ratio > 1 + LEAST_SLOWDOWN && stands_out ? ratio : 1;
}

static bool lies_to_one_side(struct costs beside, struct costs without, double ratio)
{
	return beside.low > ratio * without.high || beside.high < ratio * without.low;
}

struct control_findings controls_judge(const struct control_runs *runs, double growth)
{
	struct costs alone = costs_of(&runs->alone), computing = costs_of(&runs->computing);
	struct costs streaming = costs_of(&runs->streaming);
	double core = slowdown(computing, alone);
	double memory = slowdown(streaming, core > 1 ? computing : alone);
	double half = 1 + fmax(LEAST_SLOWDOWN, (growth - 1) / 2);
	bool agree = lies_to_one_side(computing, alone, half) &&
		     lies_to_one_side(streaming, alone, half);
	bool helpers_explain = fmax(streaming.median, computing.median) > half * alone.median;
	/* What the CPUs shared in the sweep may be theirs alone now. */
	bool still_grows = !runs->again.len || costs_of(&runs->again).low > half * alone.high;
	/* The program's own threads may compete for memory harder than the helpers do. */
	bool feels_memory =
		memory - 1 > (growth - 1) / 4 || (runs->streaming.len < CONTROL_RUNS_TO_EXCLUDE &&
						  streaming.highest > half * alone.high);
	return (struct control_findings){
		.beside_computing = computing.median / alone.median,
		.beside_streaming = streaming.median / alone.median,
		.core = core,
		.memory = memory,
		.explained = agree && helpers_explain,
		.excluded = agree && !helpers_explain && still_grows && !feels_memory,
	};
}
