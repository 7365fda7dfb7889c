#include "synthetic.h"

#include "base/format.h"
#include "base/pattern.h"
#include "report/summary.h"
#include "report/terminal.h"

static void print_summary(FILE *file, const void *results)
{
	summary_print(file, "out", results);
}

static char *summary_of(Sweep *sweep)
{
	sweep_finish(sweep);
	char *text = printed_by(print_summary, store_results(sweep->store));
	g_test_message("%s", text);
	g_assert_true(g_utf8_validate(text, -1, NULL));
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	g_assert_cmpuint(g_strv_length(lines), <=, 50);
	for (char **line = lines; *line; line++) {
		g_assert_cmpint(terminal_width_of(*line), <=, TERMINAL_WIDTH);
		for (const char *c = *line; *c; c = g_utf8_next_char(c))
			g_assert_false(g_unichar_iscntrl(g_utf8_get_char(c)));
	}
	return text;
}

static void assert_shows(const char *text, const char *pattern)
{
	if (!pattern_matches(pattern, text))
		g_error("no /%s/ in %s", pattern, text);
}

static void figures(void)
{
	g_assert_cmpstr(format_number(222437918).text, ==, "222.4M");
	g_assert_cmpstr(format_number(999.99).text, ==, "1k");
	g_assert_cmpstr(format_number(3.6e20).text, ==, "3.6e+20");
	g_assert_cmpstr(format_number(NAN).text, ==, "-");
	g_assert_cmpstr(format_seconds(0.00125).text, ==, "1.25 ms");
	g_assert_cmpstr(format_seconds(0.99999).text, ==, "1 s");
	g_assert_cmpstr(format_bytes(12.5e6).text, ==, "12.5 MB");
	g_assert_cmpstr(format_change(-0.0123).text, ==, "-1.23%");
}

static void estimates_nulls_and_lost_samples_are_shown_as_such(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out true");
	sweep_add(&sweep, 0,
		  run_of(1, json("{'perf': {'cycles': 2e9, 'branches': null, 'page-faults': 12}, "
				 "'coverage': {'cycles': 0.5}, "
				 "'unavailable': {'branches': 'no such counter', 'bandwidth': 'no "
				 "source'}, 'unavailable_codes': {'bandwidth': 'failed'}, "
				 "'warnings': ['no bandwidth'], 'warning_codes': ['no_bandwidth'], "
				 "'profile': {'sampler': 'perf', 'frequency': 997, 'samples': 90, "
				 "'lost': 4, 'throttled': 5, 'truncated': 6}}")),
		  tree_of("main;work", 90), NULL);
	g_autofree char *text = summary_of(&sweep);
	assert_shows(text, "window: markers");
	assert_shows(text, "~2G +12\n");
	assert_shows(text, "No branches: no such counter");
	assert_shows(text, "No bandwidth: no source");
	assert_shows(text, "90 samples \\(perf, 997 Hz\\), 4 lost, 5 throttled, 6 truncated");
	assert_shows(text, "100% +work +program.c:7");
	assert_shows(text, "out/true.files/cpu.svg");
}

static void idle_threads_are_not_blocked_and_partial_readings_are_estimates(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out true");
	sweep_add_plain(
		&sweep, 0, 1,
		json("{'time': {'cpu': 1, 'blocked': 5, 'runnable': 2, 'idle': 4}, "
		     "'io': {'disk_written': 3000}, 'coverage': {'io': 0.5, 'time': 0.5}}"));
	g_autofree char *text = summary_of(&sweep);
	assert_shows(
		text,
		"blocked +CPU wait +idle +disk written\n.* 1 s +~1 s +~2 s +4 s +~3 kB\n.*~ marks");
}

static void a_waiting_main_thread_is_told_from_contention(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -t 1 true");
	sweep_add_plain(
		&sweep, 1, 1,
		json("{'threads_seen': 2, 'time': {'cpu': 0.75, 'blocked': 1.25, 'runnable': 0}, "
		     "'threads': [{'pid': 1, 'tid': 1, 'cpu': 0, 'blocked': 1}, {'cpu': 0.75, "
		     "'blocked': 0.25}]}"));
	g_autofree char *text = summary_of(&sweep);
	assert_shows(text, "80% of the blocked time is in threads that hardly work");
}

static void a_single_run_says_where_it_waits(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out true");
	sweep_add_plain(
		&sweep, 0, 1,
		json("{'time': {'cpu': 0.25, 'blocked': 0.75, 'runnable': 0}, 'looks': 100, "
		     "'waits': [{'tid': 1, 'on': 'io', 'name': 'save', 'slept': 0.75}]}"));
	g_autofree char *text = summary_of(&sweep);
	assert_shows(text, "75% in save, for I/O");
}

static void a_full_sweep_fits_a_screen_and_names_stay_text(void)
{
	g_auto(Sweep) sweep = sweep_open("-o out -t 1-16 -r 2 true");
	g_autofree char *long_name = g_strnfill(5000, 'x');
	for (int run = 0; run < 32; run++) {
		int threads = run / 2 + 1;
		cJSON *more = json("{'operations': %d, 'time': {'cpu': %d, 'blocked': 0, "
				   "'runnable': 0}, 'perf': {'page-faults': 1}, "
				   "'window': {'kind': 'markers', 'count': 1000, 'seconds': 1, "
				   "'marker_cost': 3e-8, 'latency': {'p99': 2e-6}}, "
				   "'bandwidth': {'total': 5e9, 'source': 'uncore', 'scope': "
				   "'socket', 'peak': {'share': 0.25}}, "
				   "'regions': {'in\\u001b]0;title\\u0007\\n': {'calls': 3, "
				   "'seconds': 0.5}}, 'warnings': ['\\u009b2J']}",
				   (int)(1e6 * threads / (0.9 + 0.1 * threads)) + run, threads);
		struct call_tree *tree = tree_of("main;\033[31m\xff漢字", 1000);
		add_stack(tree, long_name, 100 * threads);
		sweep_add(&sweep, threads, run_of(1, more), tree, NULL);
	}
	g_autofree char *text = summary_of(&sweep);
	assert_shows(text, "16 +2 +6.4M .* 6.40x");
	assert_shows(text, "serial share of 10%");
	assert_shows(text, "2 µs .* 30 ns");
	assert_shows(text, "5 GB/s .* 25% +uncore +socket");
	assert_shows(text, "title.* 3 +500 ms");
}

static void many_configurations_get_a_line_each(void)
{
	GString *config = g_string_new("size = [0");
	for (int i = 1; i < 60; i++)
		g_string_append_printf(config, ", %d", i);
	g_autofree char *toml = g_string_free(g_string_append(config, "]"), false);
	g_assert_true(g_file_set_contents("bench.toml", toml, -1, NULL));
	g_auto(Sweep) sweep = sweep_open("-o out -c bench.toml -r 1 true");
	for (guint i = 0; i < sweep.plan->configurations->len; i++)
		store_add_run(sweep.store, sweep.plan->configurations->pdata[i], 0,
			      run_of(1, json("{'status': %d}", i > 40)), NULL, NULL);
	g_autofree char *text = summary_of(&sweep);
	assert_shows(text, "and 36 more configurations");
	assert_shows(text, "Failed and left out: 1 of the runs of .*-41, first with status 1");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	ADD_TEST("summary", figures);
	ADD_TEST("summary", estimates_nulls_and_lost_samples_are_shown_as_such);
	ADD_TEST("summary", idle_threads_are_not_blocked_and_partial_readings_are_estimates);
	ADD_TEST("summary", a_waiting_main_thread_is_told_from_contention);
	ADD_TEST("summary", a_single_run_says_where_it_waits);
	ADD_TEST("summary", a_full_sweep_fits_a_screen_and_names_stay_text);
	ADD_TEST("summary", many_configurations_get_a_line_each);
	return g_test_run();
}
