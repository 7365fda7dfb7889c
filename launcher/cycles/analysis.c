#include "cycles/analysis.h"

#include <glib.h>
#include <math.h>

#include "analysis/statistics.h"
#include "cycles/timer.h"

/* The middle half of the passes may span this many cycles, or this share of the result. */
static const double STEADY_CYCLES = 0.2, STEADY_SHARE = 0.02;
/* The timings are not linear if a residual exceeds this share of the fitted line's rise. */
static const double LARGEST_RESIDUAL = 0.05;
/* Fewer passes say too little about their own spread. */
enum {
	FEWEST_STEADY_PASSES = 5
};

struct line {
	double slope;	  /* ticks per repetition */
	double intercept; /* ticks */
	double residual;  /* the largest */
};

/* Least squares through the ensembles' minimums. */
static struct line fit_line(const struct ensemble *ensembles, int count, uint64_t step)
{
	double mean_x = (count + 1) / 2.0, mean_y = 0, covariance = 0, variance = 0;
	for (int i = 0; i < count; i++)
		mean_y += ensembles[i].minimum / count;
	for (int i = 0; i < count; i++) {
		covariance += (i + 1 - mean_x) * (ensembles[i].minimum - mean_y);
		variance += (i + 1 - mean_x) * (i + 1 - mean_x);
	}
	double rise = covariance / variance;
	struct line line = { rise / (double)step, mean_y - rise * mean_x, 0 };
	for (int i = 0; i < count; i++)
		line.residual = fmax(line.residual,
				     fabs(ensembles[i].minimum - line.intercept - rise * (i + 1)));
	return line;
}

static struct line function_line(const struct passes *passes, int i)
{
	return fit_line(passes->each[i].function, passes->sizes, passes->function_step);
}

static double addition_ticks(const struct passes *passes, int i)
{
	return fit_line(passes->each[i].additions, MAX_SIZES, passes->additions_step).slope;
}

static double multiplication_ticks(const struct passes *passes, int i)
{
	return fit_line(passes->each[i].multiplications, MAX_SIZES, passes->multiplications_step)
		.slope;
}

typedef double pass_figure(const struct passes *passes, int i);

static GArray *gather(const struct passes *passes, pass_figure *figure)
{
	GArray *sample = sample_new();
	for (int i = 0; i < passes->count; i++)
		sample_add(sample, figure(passes, i));
	return sample;
}

static double median_of(const struct passes *passes, pass_figure *figure)
{
	g_autoptr(GArray) sample = gather(passes, figure);
	return sample_median(sample);
}

static double multiplication_latency(const struct passes *passes, int i)
{
	return multiplication_ticks(passes, i) / addition_ticks(passes, i);
}

static double function_ticks(const struct passes *passes, int i)
{
	return function_line(passes, i).slope;
}

static double function_intercept(const struct passes *passes, int i)
{
	return function_line(passes, i).intercept;
}

static double function_over_chain(const struct passes *passes, int i)
{
	return function_ticks(passes, i) / multiplication_ticks(passes, i);
}

static double function_bend(const struct passes *passes, int i)
{
	struct line line = function_line(passes, i);
	return line.residual /
	       fabs(line.slope * (double)passes->function_step * (passes->sizes - 1));
}

static double overhead(const struct passes *passes, int i)
{
	return passes->each[i].nothing.minimum;
}

static double overhead_variance(const struct passes *passes, int i)
{
	return passes->each[i].nothing.variance;
}

struct verdict {
	double chain_cycles; /* per repetition of the multiplications */
	bool chain_is_known;
	struct estimate cycles; /* the median of the passes, between their quartiles */
};

static int compare_doubles(const void *left, const void *right)
{
	return (*(const double *)left > *(const double *)right) -
	       (*(const double *)left < *(const double *)right);
}

static struct verdict judge(const struct passes *passes)
{
	struct verdict verdict = { passes->multiplications_cycles, true, { NAN, NAN, NAN } };
	if (isnan(verdict.chain_cycles)) {
		/* A busy sibling thread slows the additions most, which lowers the ratio. */
		double latency = median_of(passes, multiplication_latency);
		double whole = fmax(ceil(latency - 0.25), 1);
		verdict.chain_cycles = whole * CHAIN_LINKS;
		verdict.chain_is_known = fabs(latency - whole) < 0.5;
	}
	g_autoptr(GArray) ratios = gather(passes, function_over_chain);
	g_array_sort(ratios, compare_doubles);
	if (ratios->len) {
		guint quarter = ratios->len / 4;
		verdict.cycles = (struct estimate){
			verdict.chain_cycles * sample_median(ratios),
			verdict.chain_cycles * g_array_index(ratios, double, quarter),
			verdict.chain_cycles *
				g_array_index(ratios, double, ratios->len - 1 - quarter),
		};
	}
	return verdict;
}

static bool is_steady(const struct passes *passes, const struct verdict *verdict)
{
	return passes->count >= FEWEST_STEADY_PASSES && verdict->chain_is_known &&
	       verdict->cycles.high - verdict->cycles.low <=
		       fmax(STEADY_CYCLES, STEADY_SHARE * verdict->cycles.value);
}

bool cycles_are_steady(const struct passes *passes)
{
	struct verdict verdict = judge(passes);
	return is_steady(passes, &verdict);
}

static double mean_of(const GArray *sample)
{
	double sum = 0;
	for (guint i = 0; i < sample->len; i++)
		sum += g_array_index(sample, double, i);
	return sum / sample->len;
}

static double variance_of(const GArray *sample)
{
	double mean = mean_of(sample), squares = 0;
	for (guint i = 0; i < sample->len; i++)
		squares += pow(g_array_index(sample, double, i) - mean, 2);
	return squares / sample->len;
}

/* Paoloni's tests of the empty interval: whether its minimum can be taken for the overhead. */
static void add_overhead_statistics(struct function_timing *result, const struct passes *passes)
{
	int spurious = 0;
	double deviation = 0;
	for (int i = 0; i < passes->count; i++) {
		spurious += i && overhead(passes, i) < overhead(passes, i - 1);
		deviation = fmax(deviation, passes->each[i].nothing.max_deviation);
	}
	g_autoptr(GArray) minimums = gather(passes, overhead);
	g_autoptr(GArray) variances = gather(passes, overhead_variance);
	result->overhead_ticks = sample_median(minimums);
	result->spurious_minimums = spurious;
	result->total_variance = mean_of(variances);
	result->max_deviation = deviation;
	result->variance_of_variances = variance_of(variances);
	result->variance_of_minimums = variance_of(minimums);
}

static double least_ticks(const struct passes *passes, int size)
{
	double least = INFINITY;
	for (int i = 0; i < passes->count; i++)
		least = fmin(least, passes->each[i].function[size].minimum);
	return least;
}

static void add_sizes(struct function_timing *result, const struct passes *passes)
{
	for (int size = 0; size < passes->sizes; size++) {
		struct timed_size *row = model_append(timed_size, &result->sizes);
		row->repetitions = (double)passes->function_step * (size + 1);
		row->minimum_ticks = least_ticks(passes, size);
	}
	result->ensembles = passes->count;
	result->samples = passes->samples;
}

/* Why no cost per repetition can be given; NULL if one can. */
static const char *objection(const struct passes *passes)
{
	/* The sizes were chosen so that the longest takes twice the shortest's time, or more. */
	if (least_ticks(passes, passes->sizes - 1) < 1.25 * least_ticks(passes, 0))
		return "the time does not grow with the repetitions: the function ignores its "
		       "argument, or the compiler removed its loop";
	if (median_of(passes, function_bend) > LARGEST_RESIDUAL)
		return "the time does not grow in proportion to the repetitions, so a repetition "
		       "has no one cost; --json lists the times under \"sizes\"";
	return NULL;
}

struct function_timing *cycles_analyse(const struct passes *passes)
{
	struct verdict verdict = judge(passes);
	const char *reason = objection(passes);
	double unless_refused = reason ? NAN : 1;
	double ticks = median_of(passes, function_ticks) * unless_refused;
	double call = fmax(median_of(passes, function_intercept) - median_of(passes, overhead), 0);
	double ticks_per_cycle = median_of(passes, multiplication_ticks) / verdict.chain_cycles;

	struct function_timing *result = model_new(function_timing);
	result->cycles = verdict.cycles.value * unless_refused;
	result->cycles_low = verdict.cycles.low * unless_refused;
	result->cycles_high = verdict.cycles.high * unless_refused;
	result->ticks = ticks;
	result->seconds = ticks / passes->ticks_per_second;
	result->call_ticks = call * unless_refused;
	result->calibration =
		isnan(passes->multiplications_cycles) ? CALIBRATED_BY_CHAIN : CALIBRATED_BY_PMU;
	result->ticks_per_second = passes->ticks_per_second;
	result->cycles_per_second = passes->ticks_per_second / ticks_per_cycle;
	add_overhead_statistics(result, passes);
	add_sizes(result, passes);

	result->noisy = !reason && !is_steady(passes, &verdict);
	if (result->noisy)
		list_add(&result->warnings,
			 g_strdup_printf(
				 "too noisy to tell: half of the %d ensembles lie outside %.2f to "
				 "%.2f "
				 "cycles%s. The machine is busy, or the function's cost varies",
				 passes->count, verdict.cycles.low, verdict.cycles.high,
				 verdict.chain_is_known ? ""
							: ", and the reference chains disagree"));
	if (reason)
		reason_set(&result->unavailable, "cycles", REASON_NOT_APPLICABLE, reason);
	return result;
}
