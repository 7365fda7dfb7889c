#include "synthetic.h"

#include "analysis/distributions.h"
#include "analysis/scalability.h"

enum {
	TRIALS = 1000
};

static GArray *sample_of(const double *values, guint count)
{
	return g_array_append_vals(sample_new(), values, count);
}
#define SAMPLE(...)                                                                                \
	sample_of((double[]){ __VA_ARGS__ }, sizeof((double[]){ __VA_ARGS__ }) / sizeof(double))

static GArray *noisy(GRand *random, guint count, double median, double noise)
{
	GArray *sample = sample_new();
	while (sample->len < count)
		sample_add(sample, median * exp(noise * normal_value(random)));
	return sample;
}

static void bounds_match_the_tables(void)
{
	assert_near(t_critical(0.05, 1), 12.7062, 1e-4);
	assert_near(t_critical(0.05, 2), 4.3027, 1e-4);
	assert_near(t_critical(0.01, 10), 3.1693, 1e-4);
	assert_near(t_critical(0.001, 30), 3.6460, 1e-4);
	assert_near(t_critical(0.05, 100000), 1.96, 1e-4);
	assert_near(z_critical(0.01), 2.5758, 1e-4);
	assert_near(binomial_cdf(2, 10), 56 / 1024.0, 1e-9);
	assert_near(binomial_cdf(49999, 99999), 0.5, 1e-6);
}

static void few_values(void)
{
	g_autoptr(GArray) none = sample_new();
	g_assert_true(isnan(sample_describe(none).median.value));

	g_autoptr(GArray) one = SAMPLE(7);
	struct description lone = sample_describe(one);
	g_assert_cmpfloat(lone.median.value, ==, 7);
	g_assert_true(isnan(lone.median.low) && isnan(lone.median.high) && isnan(lone.spread));

	g_autoptr(GArray) equal = SAMPLE(0.1, 0.1, 0.1);
	g_assert_cmpfloat(sample_describe(equal).median.low, ==, 0.1);

	g_autoptr(GArray) signed_values = SAMPLE(-1, 0, 1);
	assert_near(sample_describe(signed_values).median.high, 4.3027 / sqrt(3), 1e-4);
}

static void median_interval_covers_95_percent(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	static const guint counts[] = { 2, 3, 5, 6, 9, 20, 101 };
	for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
		int covered = 0;
		for (int trial = 0; trial < TRIALS; trial++) {
			g_autoptr(GArray) sample = noisy(random, counts[i], 50, 0.3);
			struct estimate median = sample_describe(sample).median;
			g_assert_true(median.low <= median.value && median.value <= median.high);
			covered += median.low <= 50 && 50 <= median.high;
		}
		assert_near(covered, 0.95 * TRIALS, 0.025);
	}
}

static void speedup_interval_covers_at_least_95_percent(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	for (guint count = 3; count <= 30; count *= 3) {
		int covered = 0;
		for (int trial = 0; trial < TRIALS; trial++) {
			g_autoptr(GArray) one = noisy(random, count, 10, 0.02);
			g_autoptr(GArray) two = noisy(random, count, 18, 0.1);
			struct estimate ratio = estimate_ratio(sample_describe(two).median,
							       sample_describe(one).median);
			covered += ratio.low <= 1.8 && 1.8 <= ratio.high;
		}
		g_assert_cmpint(covered, >=, 0.93 * TRIALS);
		g_assert_cmpint(covered, <=, 0.99 * TRIALS);
	}
}

static void an_outlier_moves_neither_median_nor_spread(void)
{
	g_autoptr(GArray) sample = SAMPLE(100, 101, 99, 102, 98, 100, 500);
	struct description description = sample_describe(sample);
	g_assert_cmpfloat(description.median.value, ==, 100);
	assert_near(description.spread, 0.014826, 1e-6);
	g_assert_true(sample_is_outlier(sample, &description, 500));
	g_assert_false(sample_is_outlier(sample, &description, 102));
}

static void unpaired_ratio_keeps_its_alpha_with_unequal_variances(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	static const guint counts[][2] = { { 3, 3 }, { 5, 5 }, { 30, 6 }, { 20, 20 } };
	for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
		int missed = 0;
		for (int trial = 0; trial < TRIALS; trial++) {
			g_autoptr(GArray) base = noisy(random, counts[i][0], 1, 0.02);
			g_autoptr(GArray) changed = noisy(random, counts[i][1], 1.1, 0.06);
			struct estimate ratio = sample_ratio(base, changed, false, 0.05);
			missed += !(ratio.low <= 1.1 && 1.1 <= ratio.high);
		}
		g_assert_cmpint(missed, <=, 0.075 * TRIALS);
	}
}

/* The machine drifts by a third, runs vary by 2%, and one in twenty takes twice as long. */
static int paired_alarms(GRand *random, double true_ratio)
{
	int alarms = 0;
	for (int trial = 0; trial < TRIALS; trial++) {
		g_autoptr(GArray) base = sample_new();
		g_autoptr(GArray) changed = sample_new();
		for (int run = 0; run < 120; run++) {
			double time = (1 + run / 360.0) * exp(0.02 * normal_value(random));
			time *= g_rand_int_range(random, 0, 20) ? 1 : 2;
			sample_add(run % 2 ? changed : base, run % 2 ? time * true_ratio : time);
		}
		alarms += sample_ratio(base, changed, true, 0.05).low > 1.01;
	}
	return alarms;
}

static void pairing_sees_through_drift_and_disturbance(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(4);
	g_assert_cmpint(paired_alarms(random, 1), <=, TRIALS / 100);
	g_assert_cmpint(paired_alarms(random, 1.03), >=, TRIALS * 9 / 10);
}

static void trends(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(5);
	int alarms = 0;
	for (int trial = 0; trial < TRIALS; trial++) {
		g_autoptr(GArray) steady = noisy(random, 12, 1, 0.1);
		struct trend trend = { 0 };
		trend_add(&trend, steady);
		alarms += trend_change(&trend) != 0;
	}
	g_assert_cmpint(alarms, <=, TRIALS / 50);

	g_autoptr(GArray) tied = sample_new();
	double pairs = 0;
	for (guint late = 0; late < 101; late++) {
		double value = g_rand_int_range(random, 0, 9);
		for (guint early = 0; early < late; early++)
			pairs += (value > g_array_index(tied, double, early)) -
				 (value < g_array_index(tied, double, early));
		sample_add(tied, value);
	}
	struct trend counted = { 0 };
	trend_add(&counted, tied);
	g_assert_cmpfloat(counted.score, ==, pairs);

	/* Three values prove nothing, but the same rise at four thread counts does. */
	g_autoptr(GArray) rising = SAMPLE(1, 1.05, 1.1);
	struct trend trend = { 0 };
	trend_add(&trend, rising);
	g_assert_cmpfloat(trend_change(&trend), ==, 0);
	for (int i = 0; i < 3; i++)
		trend_add(&trend, rising);
	assert_near(trend_change(&trend), 0.1, 1e-9);
}

static void fill_curve(struct throughput curve[6], double contention, double coherency)
{
	for (int i = 0; i < 6; i++) {
		double n = 2 << i;
		curve[i] = (struct throughput){
			n, 1e6 * n / (1 + contention * (n - 1) + coherency * n * (n - 1))
		};
	}
}

static void fits_recover_their_laws(void)
{
	struct throughput curve[6];
	struct scalability fit;
	fill_curve(curve, 0.1, 0);
	g_assert_true(scalability_fit_amdahl(curve, 3, &fit));
	assert_near(fit.contention, 0.1, 1e-6);
	g_assert_true(scalability_fit_usl(curve, 6, &fit));
	g_assert_true(isinf(scalability_peak(&fit)));
	g_assert_false(scalability_fit_amdahl(curve, 2, &fit));
	g_assert_false(scalability_fit_usl(curve, 3, &fit));

	fill_curve(curve, 0.04, 0.0024);
	g_assert_true(scalability_fit_usl(curve, 6, &fit));
	assert_near(fit.contention, 0.04, 1e-6);
	assert_near(fit.coherency, 0.0024, 1e-6);
	assert_near(scalability_peak(&fit), 20, 1e-6);
}

static void fits_give_no_impossible_figures(void)
{
	struct scalability fit;
	const struct throughput superlinear[] = { { 1, 1 }, { 2, 2.1 }, { 4, 4.4 } };
	g_assert_true(scalability_fit_amdahl(superlinear, 3, &fit));
	g_assert_cmpfloat(fit.contention, ==, 0);
	const struct throughput falling[] = { { 1, 1 }, { 2, 0.5 }, { 4, 0.2 } };
	g_assert_false(scalability_fit_amdahl(falling, 3, &fit));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST("statistics", bounds_match_the_tables);
	ADD_TEST("statistics", few_values);
	ADD_TEST("statistics", median_interval_covers_95_percent);
	ADD_TEST("statistics", speedup_interval_covers_at_least_95_percent);
	ADD_TEST("statistics", an_outlier_moves_neither_median_nor_spread);
	ADD_TEST("statistics", unpaired_ratio_keeps_its_alpha_with_unequal_variances);
	ADD_TEST("statistics", pairing_sees_through_drift_and_disturbance);
	ADD_TEST("statistics", trends);
	ADD_TEST("statistics", fits_recover_their_laws);
	ADD_TEST("statistics", fits_give_no_impossible_figures);
	return g_test_run();
}
