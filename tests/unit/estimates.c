/* Correcting a thread's estimates by what it used in all. */
#include "meters/usage/estimates.h"

#include "base/clock.h"

static void add_entries(struct latency *entries, double count, double seconds)
{
	entries->histogram[histogram_bucket(clock_ticks(seconds))] += count;
	entries->count += count;
	entries->longest = MAX(entries->longest, clock_ticks(seconds));
}

/* A second inside, of which the sampled entries saw only CPU time; 0.8 s of it in long entries. */
static struct usage_totals corrected(double asleep_seconds)
{
	struct latency entries = { 0 };
	add_entries(&entries, 2e6, 100e-9);
	add_entries(&entries, 800, 1e-3);
	struct enclosing_usage enclosing = { .elapsed_ns = (1.5 + asleep_seconds) * 1e9 };
	usage_set(&enclosing.usage, USAGE_CPU_NS, 1500000000);
	usage_set(&enclosing.usage, USAGE_RUNNABLE_NS, 0);
	usage_set(&enclosing.usage, USAGE_MIGRATIONS, 500);
	usage_set(&enclosing.usage, USAGE_MINOR_FAULTS, 70);
	struct usage_totals estimate = {
		.cpu_ns = 1e9,
		.values = { [USAGE_CPU_NS] = 1e9,
			    [USAGE_MIGRATIONS] = 30000,
			    [USAGE_MINOR_FAULTS] = 900 },
	};
	estimates_bound(&estimate, &enclosing.usage);
	estimates_place_waits(&estimate, &enclosing, &entries, 1e9);
	return estimate;
}

static void test_sleep_in_long_entries(void)
{
	struct usage_totals estimate = corrected(0.7);
	g_assert_cmpfloat_with_epsilon(estimate.values[USAGE_CPU_NS], 0.3e9, 1e6);
	g_assert_cmpfloat_with_epsilon(estimate.values[USAGE_MIGRATIONS], 500, 1);
	g_assert_cmpfloat(estimate.values[USAGE_MINOR_FAULTS], ==, 70);
}

static void test_long_entries_that_compute(void)
{
	g_assert_cmpfloat(corrected(0).values[USAGE_CPU_NS], ==, 1e9);
	struct usage_totals mostly_idle = corrected(30);
	g_assert_cmpfloat(mostly_idle.values[USAGE_CPU_NS], >, 0.97e9);
	g_assert_cmpfloat(mostly_idle.values[USAGE_MIGRATIONS], <, 5);
}

static void test_a_count_that_wraps_below_zero(void)
{
	struct enclosing_usage enclosing = { 0 };
	struct usage before = { 0 }, after = { 0 };
	usage_set(&after, USAGE_MINOR_FAULTS, (uint64_t)-3);
	enclosing_usage_add(&enclosing, &before, &after, 1e6);
	g_assert_cmpuint(enclosing.usage.values[USAGE_MINOR_FAULTS], ==, 0);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/estimates/sleep-in-long-entries", test_sleep_in_long_entries);
	g_test_add_func("/estimates/long-entries-that-compute", test_long_entries_that_compute);
	g_test_add_func("/estimates/a-count-that-wraps-below-zero",
			test_a_count_that_wraps_below_zero);
	return g_test_run();
}
