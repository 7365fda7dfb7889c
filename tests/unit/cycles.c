#include <math.h>

#include "cycles/analysis.h"
#include "cycles/timer.h"

enum {
	OVERHEAD = 30,
	CALL = 12,
	PASSES = 40,
};

static struct passes passes;

static void fill_line(struct ensemble *ensembles, uint64_t step, double ticks)
{
	for (int i = 0; i < MAX_SIZES; i++)
		ensembles[i].minimum = OVERHEAD + CALL + ticks * (double)step * (i + 1);
}

/* The clock slows by a third meanwhile, and a multiplication takes three cycles. */
static void simulate(double (*cycles_in)(int round), double addition_cycles)
{
	passes = (struct passes){ PASSES, MAX_SIZES, 10, 500, 50, 20, NAN, 2e9 };
	for (int i = 0; i < PASSES; i++) {
		double ticks_per_cycle = 0.6 + 0.3 * i / PASSES;
		struct pass *round = &passes.each[i];
		round->nothing = (struct ensemble){ OVERHEAD, 5, 2 };
		fill_line(round->function, passes.function_step, cycles_in(i) * ticks_per_cycle);
		fill_line(round->additions, passes.additions_step,
			  addition_cycles * CHAIN_LINKS * ticks_per_cycle);
		fill_line(round->multiplications, passes.multiplications_step,
			  3 * CHAIN_LINKS * ticks_per_cycle);
	}
}

static double nine_with_outliers(int round)
{
	return round % 10 == 3 ? 30 : 9;
}

static double nine_or_eleven(int round)
{
	return round % 2 ? 9 : 11;
}

static double nothing(int round G_GNUC_UNUSED)
{
	return 0;
}

static void drift_and_outliers_leave_the_cycles_alone(void)
{
	simulate(nine_with_outliers, 1);
	g_autoptr(FunctionTiming) result = cycles_analyse(&passes);
	g_assert_cmpfloat_with_epsilon(result->cycles, 9, 1e-6);
	g_assert_cmpfloat_with_epsilon(result->call_ticks, CALL, 1e-6);
	g_assert_cmpfloat(result->overhead_ticks, ==, OVERHEAD);
	g_assert_cmpint(result->calibration, ==, CALIBRATED_BY_CHAIN);
	g_assert_false(result->noisy);
}

static void a_busy_sibling_does_not_shift_the_calibration(void)
{
	simulate(nine_with_outliers, 1.15);
	g_autoptr(FunctionTiming) result = cycles_analyse(&passes);
	g_assert_cmpfloat_with_epsilon(result->cycles, 9, 1e-6);
	g_assert_true(cycles_are_steady(&passes));
	simulate(nine_with_outliers, 1.25);
	g_assert_false(cycles_are_steady(&passes));
}

static void the_pmu_calibrates_where_there_is_one(void)
{
	simulate(nine_with_outliers, 2);
	passes.multiplications_cycles = 3 * CHAIN_LINKS;
	g_autoptr(FunctionTiming) result = cycles_analyse(&passes);
	g_assert_cmpfloat_with_epsilon(result->cycles, 9, 1e-6);
	g_assert_cmpint(result->calibration, ==, CALIBRATED_BY_PMU);
}

static void disagreeing_ensembles_are_called_noisy(void)
{
	simulate(nine_or_eleven, 1);
	g_autoptr(FunctionTiming) result = cycles_analyse(&passes);
	g_assert_true(result->noisy);
	g_assert_cmpfloat_with_epsilon(result->cycles_low, 9, 1e-6);
	g_assert_cmpfloat_with_epsilon(result->cycles_high, 11, 1e-6);
	g_assert_cmpint(result->warnings.len, ==, 1);
}

static void a_flat_line_gives_no_cycles(void)
{
	simulate(nothing, 1);
	g_autoptr(FunctionTiming) result = cycles_analyse(&passes);
	g_assert_true(isnan(result->cycles));
	g_assert_nonnull(reason_text(&result->unavailable, "cycles"));
}

static void the_statistics_of_the_empty_interval_are_paolonis(void)
{
	simulate(nine_with_outliers, 1);
	passes.count = 4;
	static const struct ensemble empty[] = {
		{ 44, 8, 1 }, { 40, 100, 3 }, { 44, 4, 1 }, { 40, 4, 7 }
	};
	for (int i = 0; i < passes.count; i++)
		passes.each[i].nothing = empty[i];
	g_autoptr(FunctionTiming) result = cycles_analyse(&passes);
	g_assert_cmpfloat(result->spurious_minimums, ==, 2);
	g_assert_cmpfloat(result->total_variance, ==, 3);
	g_assert_cmpfloat(result->max_deviation, ==, 100);
	g_assert_cmpfloat(result->variance_of_variances, ==, 6);
	g_assert_cmpfloat(result->variance_of_minimums, ==, 4);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
#define ADD(test) g_test_add_func("/cycles/" #test, test)
	ADD(drift_and_outliers_leave_the_cycles_alone);
	ADD(a_busy_sibling_does_not_shift_the_calibration);
	ADD(the_pmu_calibrates_where_there_is_one);
	ADD(disagreeing_ensembles_are_called_noisy);
	ADD(a_flat_line_gives_no_cycles);
	ADD(the_statistics_of_the_empty_interval_are_paolonis);
	return g_test_run();
}
