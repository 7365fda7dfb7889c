#include "analysis/statistics.h"

#include <math.h>

#include "analysis/distributions.h"

static const double ALPHA = 0.05;
static const double MAD_TO_DEVIATION = 1.4826;

static double at(const GArray *sample, guint index)
{
	return g_array_index(sample, double, index);
}

GArray *sample_new(void)
{
	return g_array_new(false, false, sizeof(double));
}

void sample_add(GArray *sample, double value)
{
	if (isfinite(value))
		g_array_append_val(sample, value);
}

static int ascending(const void *a, const void *b)
{
	double left = *(const double *)a;
	double right = *(const double *)b;
	return (left > right) - (left < right);
}

void sample_sort(GArray *sample)
{
	g_array_sort(sample, ascending);
}

static GArray *sorted_part(const GArray *sample, guint start, guint count)
{
	GArray *part = sample_new();
	if (count)
		g_array_append_vals(part, &g_array_index(sample, double, start), count);
	sample_sort(part);
	return part;
}

static double median_of_part(const GArray *sample, guint start, guint count)
{
	g_autoptr(GArray) sorted = sorted_part(sample, start, count);
	return count ? at(sorted, (count - 1) / 2) / 2 + at(sorted, count / 2) / 2 : NAN;
}

double sample_median(const GArray *sample)
{
	return median_of_part(sample, 0, sample->len);
}

/* NULL unless every value is positive. */
static GArray *logarithms(const GArray *sample)
{
	g_autoptr(GArray) logs = sample_new();
	for (guint i = 0; i < sample->len; i++)
		sample_add(logs, log(at(sample, i)));
	return logs->len == sample->len ? g_steal_pointer(&logs) : NULL;
}

struct location {
	double mean;
	double variance; /* of that mean */
	double degrees_of_freedom;
};

/* The mean without `cut` values at either end, and Yuen's estimate of its variance. */
static struct location trimmed_mean(const GArray *sample, guint cut)
{
	g_autoptr(GArray) sorted = sorted_part(sample, 0, sample->len);
	guint last = sorted->len - 1 - cut;
	double kept = sorted->len - 2 * cut;
	double sum = 0;
	for (guint i = cut; i <= last; i++)
		sum += at(sorted, i);

	double winsorized = (sum + cut * (at(sorted, cut) + at(sorted, last))) / sorted->len;
	double squares = 0;
	for (guint i = 0; i < sorted->len; i++)
		squares += pow(at(sorted, CLAMP(i, cut, last)) - winsorized, 2);
	return (struct location){ sum / kept, squares / (kept * (kept - 1)), kept - 1 };
}

static struct estimate student_interval(struct location location, double alpha)
{
	double margin = NAN;
	if (location.degrees_of_freedom >= 1)
		margin = t_critical(alpha, location.degrees_of_freedom) * sqrt(location.variance);
	return (struct estimate){ location.mean, location.mean - margin, location.mean + margin };
}

static struct estimate exponential(struct estimate logs)
{
	return (struct estimate){ exp(logs.value), exp(logs.low), exp(logs.high) };
}

/* Below six values, even the extremes miss the median too often: assume a log-normal shape. */
static struct estimate interval_of_few(const GArray *sample)
{
	g_autoptr(GArray) logs = logarithms(sample);
	struct estimate interval = student_interval(trimmed_mean(logs ? logs : sample, 0), ALPHA);
	return logs ? exponential(interval) : interval;
}

/* Between order statistics, interpolated as by Hettmansperger and Sheather. Assumes no shape. */
static struct estimate interval_of_many(const GArray *sorted)
{
	guint count = sorted->len;
	guint k = count / 2;
	while (2 * binomial_cdf(k - 1, count) > ALPHA)
		k--;
	double outer_alpha = 2 * binomial_cdf(k - 1, count);
	double share = (ALPHA - outer_alpha) / (2 * binomial_cdf(k, count) - outer_alpha);
	double inward = (count - k) * share / (k + (count - 2.0 * k) * share);
	double low = at(sorted, k - 1);
	double high = at(sorted, count - k);
	return (struct estimate){ .low = low + inward * (at(sorted, k) - low),
				  .high = high - inward * (high - at(sorted, count - k - 1)) };
}

struct description sample_describe(const GArray *sample)
{
	if (!sample->len)
		return (struct description){ { NAN, NAN, NAN }, NAN, NAN, NAN, NAN };

	g_autoptr(GArray) sorted = sorted_part(sample, 0, sample->len);
	struct location plain = trimmed_mean(sorted, 0);
	struct description description = {
		.median = sorted->len < 6 ? interval_of_few(sorted) : interval_of_many(sorted),
		.min = at(sorted, 0),
		.max = at(sorted, sorted->len - 1),
		.mean = plain.mean,
	};
	double median = description.median.value = sample_median(sorted);
	/* Equal values must not come back from their logarithms a rounding error apart. */
	if (sorted->len > 1 && description.min == description.max)
		description.median.low = description.median.high = median;

	g_autoptr(GArray) distances = sample_new();
	for (guint i = 0; i < sorted->len; i++)
		sample_add(distances, fabs(at(sorted, i) - median));
	/* In a small sample, two close values would make the median absolute deviation tiny. */
	double deviation = sorted->len < 5 ? sqrt(plain.variance * sorted->len)
					   : MAD_TO_DEVIATION * sample_median(distances);
	description.spread = deviation / fabs(median);
	return description;
}

bool sample_is_outlier(const GArray *sample, const struct description *description, double value)
{
	double distance = fabs(value / description->median.value - 1);
	/* Where nearly all values are equal, a last digit's difference is no outlier. */
	return sample->len >= 5 && distance > fmax(3.5 * description->spread, 0.01);
}

double estimate_precision(struct estimate estimate)
{
	return (estimate.high - estimate.low) / 2 / fabs(estimate.value);
}

/* Zou and Donner's method: each side's variance is recovered from its own interval. */
struct estimate estimate_ratio(struct estimate numerator, struct estimate denominator)
{
	double ratio = numerator.value / denominator.value;
	double down = hypot(log(numerator.low / numerator.value),
			    log(denominator.high / denominator.value));
	double up = hypot(log(numerator.high / numerator.value),
			  log(denominator.low / denominator.value));
	return (struct estimate){ ratio, ratio * exp(-down), ratio * exp(up) };
}

/* Trims a fifth at each end: that resists disturbed runs, and loses little on clean data. */
static struct location robust_mean(const GArray *sample)
{
	return trimmed_mean(sample, sample->len / 5);
}

static struct location paired_difference(const GArray *base, const GArray *changed)
{
	g_autoptr(GArray) differences = sample_new();
	for (guint i = 0; i < base->len; i++)
		sample_add(differences, at(changed, i) - at(base, i));
	return robust_mean(differences);
}

/* The variances may differ: the degrees of freedom are Welch's. */
static struct location unpaired_difference(const GArray *base, const GArray *changed)
{
	struct location a = robust_mean(base);
	struct location b = robust_mean(changed);
	double variance = a.variance + b.variance;
	double degrees = pow(variance, 2) / (pow(a.variance, 2) / a.degrees_of_freedom +
					     pow(b.variance, 2) / b.degrees_of_freedom);
	return (struct location){ b.mean - a.mean, variance, fmax(degrees, 1) };
}

struct estimate sample_ratio(const GArray *base, const GArray *changed, bool paired, double alpha)
{
	g_autoptr(GArray) a = logarithms(base);
	g_autoptr(GArray) b = logarithms(changed);
	if (!a || !b || !a->len || !b->len || (paired && a->len != b->len))
		return (struct estimate){ NAN, NAN, NAN };
	struct location difference = paired ? paired_difference(a, b) : unpaired_difference(a, b);
	return exponential(student_interval(difference, alpha));
}

/* Pairs that rise less pairs that fall: within each half, then across the halves once sorted. */
static double count_rises(const GArray *series, guint start, guint count)
{
	if (count < 2)
		return 0;
	guint half = count / 2;
	double score =
		count_rises(series, start, half) + count_rises(series, start + half, count - half);
	g_autoptr(GArray) early = sorted_part(series, start, half);
	g_autoptr(GArray) late = sorted_part(series, start + half, count - half);
	guint below = 0, not_above = 0;
	for (guint i = 0; i < late->len; i++) {
		while (below < half && at(early, below) < at(late, i))
			below++;
		while (not_above < half && at(early, not_above) <= at(late, i))
			not_above++;
		score += (double)below - (half - not_above);
	}
	return score;
}

void trend_add(struct trend *trend, const GArray *series)
{
	double count = series->len;
	if (count < 3)
		return;
	trend->score += count_rises(series, 0, series->len);
	trend->variance += count * (count - 1) * (2 * count + 5) / 18;
	guint third = series->len / 3;
	trend->change_sum += median_of_part(series, series->len - third, third) /
				     median_of_part(series, 0, third) -
			     1;
	trend->series++;
}

double trend_change(const struct trend *trend)
{
	if (!trend->series || fabs(trend->score) - 1 <= z_critical(0.01) * sqrt(trend->variance))
		return 0;
	return trend->change_sum / trend->series;
}
