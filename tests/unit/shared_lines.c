/* Which streams of sampled accesses count as sharing. */
#include "meters/sharing/lines.h"

static const double INTERVAL = 0.001;

static void use(struct line_table *table, pid_t tid, int tick, uint64_t address, bool writes)
{
	line_table_add(table, &(struct line_use){ 1,
						  { address, 8, !writes, writes },
						  tid,
						  (tick + tid % 8 / 8.) * INTERVAL,
						  INTERVAL,
						  1 });
}

/* Frees the table. */
static void expect(struct line_table *table, const char *kind)
{
	g_autoptr(GPtrArray) lines = line_table_contended(table);
	g_assert_cmpstr(lines->len ? sharing_kind_names()[line_kind(lines->pdata[0])] : NULL, ==,
			kind);
	line_table_free(table);
}

static void two_threads(uint64_t distance, int every, bool writes, const char *kind)
{
	struct line_table *table = line_table_new(NULL);
	for (int tick = 0; tick < 400; tick++) {
		use(table, 1, tick, 4096, writes);
		if (tick % every == 0)
			use(table, 2, tick, 4096 + distance, false);
	}
	expect(table, kind);
}

static void bytes_decide(void)
{
	two_threads(0, 1, true, "true_sharing");
	two_threads(8, 1, true, "false_sharing");
	two_threads(8, 20, true, "false_sharing");
	two_threads(64, 1, true, NULL);
	two_threads(8, 1, false, NULL);
}

static void write_now_and_then(int every, const char *kind)
{
	struct line_table *table = line_table_new(NULL);
	for (int tick = 0; tick < 2000; tick++) {
		use(table, 1, tick, 4096, tick % every == 0);
		use(table, 2, tick, 4112, tick % every == every / 2);
	}
	expect(table, kind);
}

static void loads_may_have_most_of_the_samples(void)
{
	write_now_and_then(10, "false_sharing");
	write_now_and_then(100, NULL);
}

static void handing_over_is_no_sharing(void)
{
	struct line_table *table = line_table_new(NULL);
	for (int tick = 0; tick < 4000; tick++)
		use(table, 1 + tick / 5 % 2, tick, 4096, true);
	expect(table, NULL);
}

static void filling_and_then_reading_is_no_sharing(void)
{
	struct line_table *table = line_table_new(NULL);
	for (int tick = 0; tick < 400; tick++) {
		use(table, 1, tick, 4096, tick < 50);
		if (tick >= 49)
			use(table, 2, tick, 4104, false);
	}
	expect(table, NULL);
}

static void new_threads_may_take_over_the_bytes(void)
{
	struct line_table *table = line_table_new(NULL);
	for (int tick = 0; tick < 4000; tick++) {
		use(table, 1 + tick / 8 * 2, tick, 4096, true);
		use(table, 2 + tick / 8 * 2, tick, 4104, true);
	}
	expect(table, "false_sharing");
}

static void the_heaviest_line_outlasts_many_light_ones(void)
{
	struct line_table *table = line_table_new(NULL);
	for (int tick = 0; tick < 100000; tick++) {
		uint64_t address = tick % 10 ? 8192 + tick / 10 * 64 : 4096;
		use(table, 1, tick, address, true);
		use(table, 2, tick, address + 8, true);
	}
	g_autoptr(GPtrArray) lines = line_table_contended(table);
	g_assert_cmpuint(lines->len, <=, MOST_TRACKED_LINES);
	g_assert_cmpfloat(((struct tracked_line *)lines->pdata[0])->weight, ==, 20000);
	line_table_free(table);
}

static double contended_weight(const struct line_table *table)
{
	g_autoptr(GPtrArray) lines = line_table_contended(table);
	return lines->len ? ((struct tracked_line *)lines->pdata[0])->weight : 0;
}

static void a_forgotten_thread_takes_only_its_own_weight(void)
{
	struct line_table *table = line_table_new(NULL);
	for (int tick = 0; tick < 100; tick++) {
		for (pid_t tid = 1; tid <= 3; tid++)
			use(table, tid, tick, 4096 + 8 * tid, true);
	}
	line_table_forget(table, 4);
	line_table_retire(table, 2);
	g_assert_cmpfloat(contended_weight(table), ==, 300);
	line_table_forget(table, 1);
	g_assert_cmpfloat(contended_weight(table), ==, 200);
	line_table_forget(table, RETIRED_USERS);
	g_assert_cmpfloat(contended_weight(table), ==, 100);
	line_table_forget(table, 3);
	expect(table, NULL);
}

static void count_at_random(uint64_t second_table, const char *kind)
{
	struct line_table *table = line_table_new(NULL);
	for (int tick = 0; tick < 400; tick++) {
		uint64_t address = 4096 + tick % 2 * second_table + 64 * (tick / 2 * 37 % 200);
		line_table_add(table, &(struct line_use){ 1,
							  { address, 8, true, true, true },
							  1 + tick % 2,
							  tick,
							  INTERVAL,
							  1 });
	}
	expect(table, kind);
}

static void atomics_spread_over_many_lines(void)
{
	count_at_random(0, "true_sharing");
	count_at_random(1 << 20, NULL);
}

/* On a busy machine the threads run in turns at first, and only later at once. */
static void a_line_that_is_contended_late_counts_each_sample_once(void)
{
	struct line_table *table = line_table_new(NULL);
	const int samples = 400;
	double seconds = 0;
	for (int i = 0; i < samples; i++) {
		pid_t tid = 1 + i % 2;
		seconds += i > 1 && i < 100 ? 4 * INTERVAL : INTERVAL / 2;
		line_table_add(table, &(struct line_use){ 1,
							  { 4096 + 8 * tid, 8, true, true, true },
							  tid,
							  seconds,
							  INTERVAL,
							  1 });
	}
	g_autoptr(GPtrArray) lines = line_table_contended(table);
	double weight = 0;
	for (guint i = 0; i < lines->len; i++)
		weight += ((struct tracked_line *)lines->pdata[i])->weight;
	g_assert_cmpfloat(weight, ==, samples);
	expect(table, "false_sharing");
}

/* Each sample touches two lines. Both threads use the second throughout, and the first from a
 * given tick on. */
static void count_two_lines(int shared_from, bool atomic)
{
	struct line_table *table = line_table_new(NULL);
	const int samples = 400;
	for (int i = 0; i < samples; i++) {
		pid_t tid = 1 + i % 2;
		uint64_t first = i < shared_from && tid == 2 ? 1 << 20 : 4096;
		struct line_use uses[2] = { { 1,
					      { first + 8 * tid, 8, true, true, atomic },
					      tid,
					      i * INTERVAL / 2,
					      INTERVAL } };
		uses[1] = uses[0];
		uses[1].access = (struct memory_access){ 8192 + 8 * tid, 8, true, true };
		line_table_divide(table, 1, uses, 2);
		line_table_add(table, &uses[0]);
		line_table_add(table, &uses[1]);
	}
	g_autoptr(GPtrArray) lines = line_table_contended(table);
	g_assert_cmpuint(lines->len, ==, shared_from < samples ? 2 : 1);
	double weight = 0;
	for (guint i = 0; i < lines->len; i++)
		weight += ((struct tracked_line *)lines->pdata[i])->weight;
	g_assert_cmpfloat(weight, <=, samples);
	g_assert_cmpfloat(weight, >, 0.97 * samples);
	line_table_free(table);
}

static void a_sample_with_two_lines_counts_once(void)
{
	for (int shared_from = 0; shared_from <= 400; shared_from += 200) {
		count_two_lines(shared_from, false);
		count_two_lines(shared_from, true);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
#define ADD(test) g_test_add_func("/shared_lines/" #test, test)
	ADD(bytes_decide);
	ADD(loads_may_have_most_of_the_samples);
	ADD(handing_over_is_no_sharing);
	ADD(filling_and_then_reading_is_no_sharing);
	ADD(new_threads_may_take_over_the_bytes);
	ADD(the_heaviest_line_outlasts_many_light_ones);
	ADD(a_forgotten_thread_takes_only_its_own_weight);
	ADD(atomics_spread_over_many_lines);
	ADD(a_line_that_is_contended_late_counts_each_sample_once);
	ADD(a_sample_with_two_lines_counts_once);
	return g_test_run();
}
