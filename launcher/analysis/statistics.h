/* Estimates and intervals from few, noisy and positive figures. Samples are GArrays of double. */
#ifndef ANALYSIS_STATISTICS_H
#define ANALYSIS_STATISTICS_H

#include <glib.h>
#include <stdbool.h>

/* What cannot be told is NAN: the bounds from one value, everything from none. */
struct estimate {
	double value;
	double low;
	double high;
};

struct description {
	struct estimate median; /* with its 95% interval */
	double min;
	double max;
	double mean;
	double spread; /* a standard deviation that outliers do not move, over the median */
};

GArray *sample_new(void);
/* Adds the value, unless it is NAN. */
void sample_add(GArray *sample, double value);
void sample_sort(GArray *sample);
double sample_median(const GArray *sample);
struct description sample_describe(const GArray *sample);
/* Whether a value lies far out: its modified z-score is above 3.5, among five values or more. */
bool sample_is_outlier(const GArray *sample, const struct description *description, double value);

/* Half the interval's width, as a share of the value. */
double estimate_precision(struct estimate estimate);
/* The ratio of two independent estimates, with an interval as confident as theirs. */
struct estimate estimate_ratio(struct estimate numerator, struct estimate denominator);

/*
 * The typical ratio of `changed` to `base`, with an interval that misses it with probability
 * `alpha`. Paired samples have one length. All is NAN unless every value is positive.
 */
struct estimate sample_ratio(const GArray *base, const GArray *changed, bool paired, double alpha);

/* Kendall's test for a trend, summed over any number of series. Start with zeros. */
struct trend {
	double score;
	double variance;
	double change_sum; /* of each series' last third against its first, as a share */
	int series;
};

void trend_add(struct trend *trend, const GArray *series);
/* The mean change from early to late, or 0 unless the trend is significant at 1%. */
double trend_change(const struct trend *trend);

#endif
