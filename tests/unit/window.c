/* The window's arithmetic, against brute force on random input. */
#include <math.h>

#include "meters/latency.h"
#include "model/result.h"
#include "target/proc.h"
#include "window/figures.h"
#include "window/lines.h"
#include "window/slots.h"
#include "window/timeline.h"

enum {
	SPAN = 2000
};

static void test_timeline_agrees_with_counting(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (int trial = 0; trial < 200; trial++) {
		g_autoptr(GArray) timeline = timeline_new();
		bool inside[SPAN], open = false;
		for (uint64_t time = 0; time < SPAN; time++) {
			if (g_rand_int_range(random, 0, 1 + trial) == 0) {
				bool wanted = g_rand_boolean(random);
				g_assert_cmpint(timeline_set(timeline, wanted, time), ==,
						wanted != open);
				open = wanted;
			}
			inside[time] = open;
		}
		for (uint64_t time = 0, length = 0; time < SPAN; length += inside[time++]) {
			g_assert_cmpint(timeline_contains(timeline, time), ==, inside[time]);
			g_assert_cmpuint(timeline_length(timeline, time), ==, length);
		}
	}
}

static double length_of(const struct open_span *threads, guint count)
{
	g_autoptr(GArray) array = g_array_new(false, false, sizeof *threads);
	return activities_length(g_array_append_vals(array, threads, count));
}

static void test_length_of_known_arrangements(void)
{
	g_assert_cmpfloat(length_of((struct open_span[]){ { 100, 900, 300 } }, 1), ==, 300);
	/* Phases that overlap, and phases with a gap between them. */
	g_assert_cmpfloat(length_of((struct open_span[]){ { 50, 150, 100 }, { 0, 100, 100 } }, 2),
			  ==, 150);
	g_assert_cmpfloat(length_of((struct open_span[]){ { 0, 100, 100 }, { 500, 600, 100 } }, 2),
			  ==, 200);
	/* Each is inside for a quarter of the same time, whenever that was. */
	g_assert_cmpfloat(length_of((struct open_span[]){ { 0, 400, 100 }, { 0, 400, 100 } }, 2),
			  ==, 100);
	g_assert_cmpfloat(length_of((struct open_span[]){ { 0, 400, 400 }, { 0, 400, 4 } }, 2), ==,
			  400);
}

static void test_length_lies_between_one_thread_and_all(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	for (int trial = 0; trial < 500; trial++) {
		struct open_span threads[8];
		bool active[SPAN] = { false };
		double longest = 0, all_inside = 0, any_active = 0;
		guint count = g_rand_int_range(random, 1, 9);
		for (guint i = 0; i < count; i++) {
			int from = g_rand_int_range(random, 0, SPAN - 1),
			    to = g_rand_int_range(random, from + 1, SPAN);
			threads[i] =
				(struct open_span){ from, to,
						    g_rand_int_range(random, 1, to - from + 1) };
			longest = MAX(longest, (double)threads[i].inside);
			all_inside += (double)threads[i].inside;
			for (int time = from; time < to; time++) {
				any_active += !active[time];
				active[time] = true;
			}
		}
		double length = length_of(threads, count);
		g_assert_cmpfloat(length, >=, longest);
		g_assert_cmpfloat(length, <=, MIN(any_active, all_inside) + 1e-9);
	}
}

static void test_log_gives_the_state_or_admits_its_loss(void)
{
	const uint64_t epoch = 1000, step = 7, sizes[] = { 0, 1, 2, 1000, 3 * LOG_ENTRIES + 5 };
	struct slot *slot = g_aligned_alloc0(1, sizeof *slot, SHARED_ALIGNMENT);
	for (size_t size = 0; size < G_N_ELEMENTS(sizes); size++) {
		uint64_t count = slot->log_count = sizes[size];
		for (uint64_t i = 0; i < count; i++)
			slot->log[i % LOG_ENTRIES] =
				(i + 1) * step << STATE_BITS | (i % STATE_MASK + 1);
		for (uint64_t time = 0; time < (count + 2) * step; time += 1 + count / 500) {
			unsigned state;
			uint64_t entries_before = MIN(time / step, count);
			if (slot_state_at(slot, epoch, epoch + time, &state))
				g_assert_cmpuint(
					state, ==,
					entries_before ? (entries_before - 1) % STATE_MASK + 1 : 0);
			else
				g_assert_cmpuint(count - entries_before, >, LOG_ENTRIES * 9 / 10);
		}
	}
	g_aligned_free(slot);
}

static void test_quantiles_are_close(void)
{
	g_autofree struct tally *tally = g_new0(struct tally, 1);
	g_autofree struct latency *latency = g_new0(struct latency, 1);
	const int count = 10000;
	for (int i = 1; i <= count; i++)
		tally->histogram[histogram_bucket((uint64_t)i * i)]++;
	tally->count = count;
	tally->shortest = 1;
	tally->longest = (uint64_t)count * count;
	latency_add(latency, tally);
	for (int percent = 1; percent <= 100; percent++) {
		double truth = pow(count / 100. * percent, 2);
		g_assert_cmpfloat_with_epsilon(latency_quantile(latency, percent / 100.) / truth, 1,
					       0.017);
	}
}

static void test_scores_as_programs_print_them(void)
{
	const struct {
		const char *text;
		double value;
	} good[] = { { "12", 12 },	    { " 1.5k", 1500 },	{ "2 M", 2e6 },
		     { "3.25G", 3.25e9 },   { "1e3", 1000 },	{ "1,234,567", 1234567 },
		     { "1,234.5", 1234.5 }, { "1.5D+03", 1500 } };
	const char *bad[] = { "", "fast", "1,234", "1,5", "1.2.3", "12ms", "nan", "inf" };
	for (size_t i = 0; i < G_N_ELEMENTS(good); i++)
		g_assert_cmpfloat(figure_parse(good[i].text), ==, good[i].value);
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
		g_assert_true(isnan(figure_parse(bad[i])));
}

static bool scores(const char *pattern, const char *line)
{
	struct settings settings = { .score = (char *)pattern };
	struct lines *lines = lines_new(&settings);
	g_autoptr(Run) run = model_new(run);
	lines_take(lines, line, strlen(line));
	bool scored = lines_report_score(lines, run, NULL);
	lines_free(lines);
	return scored;
}

static void test_part_of_a_number_is_no_score(void)
{
	g_assert_false(scores("([\\d.]+) ops", "1.5e+06 ops"));
	g_assert_false(scores("([\\d.]+) ops", "1,234,567 ops"));
	g_assert_false(scores("ops: ([\\d.]+)", "ops: 1.5e+06"));
	g_assert_false(scores("ops: (\\d+)", "ops: 12.5"));
	g_assert_false(scores(".*(\\d+) ops", "123 ops"));
	g_assert_false(scores("([\\d.,e+-]+) ops", "1.5E+06 ops"));
	g_assert_false(scores("([\\d.]+) ops", "1.5D+03 ops"));
	g_assert_false(scores("([\\d.]+) ops", "1'234'567 ops"));
	g_assert_false(scores("ops: (\\d+)", "ops: 1_234"));
	g_assert_false(scores("read.*?([\\d.]+) ops", "read: 1,234,567 ops"));
	g_assert_false(scores("([\\d.]+)s", "10m2.5s"));
	g_assert_true(scores("([\\d.]+)s", "0m2.5s"));
	g_assert_true(scores("([\\d.,eE+-]+) ops", "1.5E+06 ops"));
	g_assert_true(scores("^\\d+,(\\d+),", "8,123,456"));
	g_assert_true(scores("took (\\d+)", "took 12. Then 3, 4"));
	g_assert_true(scores("(\\d+)", "7"));
}

static void test_what_follows_a_number_may_scale_it(void)
{
	static const char *const cases[][2] = {
		{ "k, BW", "k" },  { " GiB/s", "G" },	{ " MFLOPS", "M" }, { "us", "us" },
		{ " msec", "ms" }, { " seconds", "s" }, { " second", "s" }, { " ops/s", "" },
		{ " B/s", "" },	   { " Keys", "" },	{ " samples", "" }, { "", "" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *scale = figure_scale_at(cases[i][0]);
		g_assert_cmpstr(scale, ==, cases[i][1]);
	}
}

static void test_huge_pages_are_resident(void)
{
	struct resident resident;
	g_assert_true(resident_parse(
		"VmHWM:\t  30 kB\nVmRSS:\t  20 kB\nRssAnon:\t  10 kB\nHugetlbPages:\t 4096 kB\n",
		&resident));
	g_assert_cmpuint(resident.now >> 10, ==, 4116);
	g_assert_cmpuint(resident.peak >> 10, ==, 4116);
	g_assert_cmpuint(resident.anonymous >> 10, ==, 10);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/window/timeline", test_timeline_agrees_with_counting);
	g_test_add_func("/window/length/known", test_length_of_known_arrangements);
	g_test_add_func("/window/length/bounds", test_length_lies_between_one_thread_and_all);
	g_test_add_func("/window/log", test_log_gives_the_state_or_admits_its_loss);
	g_test_add_func("/meters/latency", test_quantiles_are_close);
	g_test_add_func("/window/score", test_scores_as_programs_print_them);
	g_test_add_func("/window/score/whole", test_part_of_a_number_is_no_score);
	g_test_add_func("/window/score/scale", test_what_follows_a_number_may_scale_it);
	g_test_add_func("/meters/memory/huge", test_huge_pages_are_resident);
	return g_test_run();
}
