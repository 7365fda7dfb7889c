/* The arithmetic that shares out what threads used. */
#include "base/clock.h"
#include "meters/usage/own_readings.h"

#define assert_near(value, expected)                                                               \
	g_assert_cmpfloat_with_epsilon(value, expected, 1e-3 * fabs(expected) + 1e-9)

static const double MS = 1e6; /* in nanoseconds */

static struct reading reading_of(double cpu_ms, uint64_t faults)
{
	struct reading reading = { .usage.known = UINT32_MAX };
	reading.usage.values[USAGE_CPU_NS] = (uint64_t)(cpu_ms * MS);
	reading.usage.values[USAGE_MINOR_FAULTS] = faults;
	return reading;
}

static struct usage_totals totals_of(struct reading used, double share)
{
	struct usage_totals totals = { 0 };
	struct reading nothing = reading_of(0, 0);
	usage_totals_add_change(&totals, &nothing, &used, share);
	return totals;
}

static double faults_of(const struct usage_totals *totals)
{
	return usage_totals_value(totals, USAGE_MINOR_FAULTS);
}

static double coverage_of(const struct usage_totals *totals)
{
	return usage_totals_coverage(totals, USAGE_MINOR_FAULTS);
}

static void a_delta_is_shared_by_the_time_inside(void)
{
	/* Of 10,000 ticks with 1,000 faults. */
	static const struct {
		double inside, faults, coverage;
	} cases[] = { { 10000, 1000, 1 },
		      { 9995, 1000, 1 },
		      { 20000, 1000, 1 },
		      { 2500, 250, 0.25 },
		      { 9000, 900, 0.9 } };
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct prorated_delta delta = { 0 };
		struct timed_reading last = reading_at_birth(1, 0);
		struct timed_reading now = { reading_of(10, 1000), 10001, cases[i].inside };
		g_assert_true(prorated_delta_add(&delta, &last, &now, 0));
		g_assert_cmpfloat(round(faults_of(&delta.kept)), ==, cases[i].faults);
		assert_near(coverage_of(&delta.kept), cases[i].coverage);
		g_assert_cmpfloat(delta.kept_ticks, ==, MIN(cases[i].inside, 10000));
	}
}

static void usage_outside_is_left_out(void)
{
	struct prorated_delta delta = { 0 };
	struct timed_reading last = reading_at_birth(1, 0);
	g_assert_false(prorated_delta_add(
		&delta, &last, &(struct timed_reading){ reading_of(50, 700), 101, 0 }, 0));
	g_assert_true(isnan(faults_of(&delta.kept)));
	prorated_delta_add(&delta, &last, &(struct timed_reading){ reading_of(60, 730), 201, 100 },
			   0);
	/* A count that runs backwards adds nothing. */
	prorated_delta_add(&delta, &last, &(struct timed_reading){ reading_of(70, 720), 301, 200 },
			   0);
	g_assert_cmpfloat(faults_of(&delta.kept), ==, 30);
	g_assert_cmpfloat(coverage_of(&delta.kept), ==, 1);
}

static void tentative_usage_counts_once_confirmed(void)
{
	struct prorated_delta delta = { 0 };
	struct timed_reading last = reading_at_birth(100, 0);
	prorated_delta_add(&delta, &last, &(struct timed_reading){ reading_of(10, 1000), 200, 100 },
			   160);
	assert_near(faults_of(&delta.kept), 600.0);
	for (int time = 0; time < 2; time++) {
		prorated_delta_confirm(&delta);
		assert_near(faults_of(&delta.kept), 1000.0);
		g_assert_cmpfloat(delta.kept_ticks, ==, 100);
	}
}

/* One thread made 600 faults in 60 ms; another ran for `unread_ms`, and its faults are unknown. */
static struct usage_totals with_unread_thread(double unread_ms)
{
	struct reading unread = reading_of(unread_ms, 0);
	unread.usage.known = 1U << USAGE_CPU_NS;
	struct usage_totals sum = totals_of(reading_of(60, 600), 1), more = totals_of(unread, 1);
	usage_totals_add(&sum, &more);
	return sum;
}

static void a_missing_value_is_estimated_or_null(void)
{
	struct usage_totals sum = with_unread_thread(0.1);
	g_assert_cmpfloat(faults_of(&sum), ==, 600);
	g_assert_cmpfloat(coverage_of(&sum), ==, 1);
	sum = with_unread_thread(40);
	assert_near(faults_of(&sum), 1000.0);
	assert_near(coverage_of(&sum), 0.6);
	g_assert_cmpfloat(usage_totals_coverage(&sum, USAGE_CPU_NS), ==, 1);
	sum = with_unread_thread(70);
	g_assert_true(isnan(faults_of(&sum)));

	usage_totals_set_total(&sum, USAGE_MINOR_FAULTS, 800);
	g_assert_cmpfloat(faults_of(&sum), ==, 800);
	g_assert_cmpfloat(coverage_of(&sum), ==, 1);
	usage_totals_set_total(&sum, USAGE_MINOR_FAULTS, 500);
	g_assert_cmpfloat(faults_of(&sum), ==, 800);
}

/* 100 entries that lasted 100 ms in all. `read` of them were read, and used `sum`. */
static void fill_tally(struct tally *tally, uint64_t read, struct reading sum)
{
	uint64_t inside = clock_ticks(0.1);
	*tally = (struct tally){ .count = 100,
				 .inside = inside,
				 .first_open = 1,
				 .last_close = 1 + inside,
				 .sum = sum };
	for (int which = 0; which < USAGE_VALUES; which++)
		tally->usage_coverage[which] = (struct coverage){ inside * read / 100, read };
}

static struct usage_totals scaled_tally(uint64_t read, struct reading sum)
{
	static struct tally tally;
	struct usage_totals totals = { 0 };
	fill_tally(&tally, read, sum);
	struct interval_stats intervals = { tally.count, tally.inside };
	g_assert_true(usage_totals_add_tally(&totals, &tally, &intervals) == (read > 0));
	return totals;
}

static void entries_that_were_read_stand_for_all(void)
{
	struct usage_totals totals = scaled_tally(10, reading_of(5, 30));
	assert_near(faults_of(&totals), 300.0);
	assert_near(coverage_of(&totals), 0.1);
	assert_near(usage_totals_value(&totals, USAGE_CPU_NS), 50 * MS);
	/* No thread uses more CPU time than it spent inside. */
	totals = scaled_tally(10, reading_of(20, 30));
	assert_near(usage_totals_value(&totals, USAGE_CPU_NS), 100 * MS);
	totals = scaled_tally(0, reading_of(0, 0));
	g_assert_true(isnan(faults_of(&totals)));
}

/* A marking thread read `read` entries itself; from outside, 1,000 faults were seen in a span. */
static struct thread_share marking_share(uint64_t read, double outside_share, double most_cpu_ms)
{
	static struct slot slot;
	struct window window = { .settings = &(struct settings){ .keep = KEEP_ALL },
				 .source = SOURCE_MARKS,
				 .bounds = { 0, UINT64_MAX },
				 .now = clock_ticks(1) };
	struct thread thread = { .slot = &slot };
	struct thread_share share = { .totals = totals_of(reading_of(80, 1000), outside_share) };
	fill_tally(&slot.marks, read, reading_of(0.7 * (double)read, 3 * read));
	struct enclosing_usage enclosing = { 0 };
	usage_set(&enclosing.usage, USAGE_CPU_NS, (uint64_t)(most_cpu_ms * MS));
	own_readings_prefer(&window, &thread, &enclosing, NULL, &share);
	task_parts_clear(&thread.parts);
	assert_near(share.inside_ns, 100 * MS);
	return share;
}

static void the_more_exact_reading_of_a_marking_thread_wins(void)
{
	static const struct {
		uint64_t read;
		double outside_share, most_cpu_ms, faults, cpu_ms;
	} cases[] = {
		{ 100, 1, 80, 300, 70 },  /* both are exact: its own */
		{ 10, 1, 80, 1000, 80 },  /* only the one from outside is */
		{ 10, 0.5, 80, 300, 70 }, /* neither is: its own, scaled up */
		{ 10, 0.5, 60, 300, 60 }, /* but never beyond what it used in all */
		{ 0, 0.5, 80, 500, 40 },  /* it read nothing */
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct thread_share share =
			marking_share(cases[i].read, cases[i].outside_share, cases[i].most_cpu_ms);
		assert_near(faults_of(&share.totals), cases[i].faults);
		assert_near(usage_totals_value(&share.totals, USAGE_CPU_NS), cases[i].cpu_ms * MS);
	}
}

static void counts_from_outside_are_shared_by_cpu_time(void)
{
	struct marker_counts counts = { .enclosed.counters[0].value = 100,
					.mixed = { .cpu_ns = 40 * MS, .counters[0].value = 1000 },
					.mixed_inside_ns = 20 * MS };
	struct usage_totals sum = { 0 };
	marker_counts_estimate(&counts, 0.5, &sum);
	assert_near(sum.counters[0].value, 350.0);
	counts.mixed_inside_ns = 400 * MS;
	marker_counts_estimate(&counts, 0.5, &sum);
	assert_near(sum.counters[0].value, 1100.0);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	clock_now();
	g_test_add_func("/usage/delta/share", a_delta_is_shared_by_the_time_inside);
	g_test_add_func("/usage/delta/outside", usage_outside_is_left_out);
	g_test_add_func("/usage/delta/tentative", tentative_usage_counts_once_confirmed);
	g_test_add_func("/usage/totals/missing", a_missing_value_is_estimated_or_null);
	g_test_add_func("/usage/totals/tally", entries_that_were_read_stand_for_all);
	g_test_add_func("/usage/own/choice", the_more_exact_reading_of_a_marking_thread_wins);
	g_test_add_func("/usage/own/counters", counts_from_outside_are_shared_by_cpu_time);
	return g_test_run();
}
