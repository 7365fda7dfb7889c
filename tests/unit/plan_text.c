/* The small text tools of plan/. */
#include "base/nearest.h"
#include "base/number_list.h"
#include "base/pattern.h"
#include "base/quoting.h"

static void test_distance(void)
{
	g_assert_cmpuint(name_distance("Work-Per-Thread", "work_per_thread"), ==, 0);
	g_assert_cmpuint(name_distance("cycels", "cycles"), ==, 1);
	g_assert_cmpuint(name_distance("kitten", "sitting"), ==, 3);
	g_assert_cmpuint(name_distance("", "abc"), ==, 3);
	g_assert_cmpuint(name_distance("abc", ""), ==, 3);
}

static void test_nearest(void)
{
	const char *names[] = { "app::measure_all", "measured", "main", "measured", NULL };
	g_autofree char *near = nearest_names("measure", names, -1);
	g_assert_cmpstr(near, ==, "; did you mean \"measured\" or \"app::measure_all\"?");
	g_autofree char *none = nearest_names("zebra", names, 4);
	g_assert_cmpstr(none, ==, "");
}

static void test_pattern_in_any_bytes(void)
{
	g_autoptr(Pattern) pattern = pattern_compile("(\\d+) [µm]s(x)?", NULL);
	static const char line[] = "\xff\0 took 42 µs";
	g_assert_true(pattern_search(pattern, line, sizeof(line) - 1));
	g_autofree char *number = pattern_group(pattern, 1);
	g_assert_cmpstr(number, ==, "42");
	g_assert_null(pattern_group(pattern, 2));
	g_assert_null(pattern_group(pattern, 3));
	g_assert_false(pattern_search(pattern, line, -1));
	g_assert_null(pattern_group(pattern, 1));
}

static void test_pattern_on_long_line(void)
{
	g_autoptr(Pattern) pattern = pattern_compile("^(a|b)*$", NULL);
	g_autofree char *line = g_strnfill(20000, 'a');
	g_assert_true(pattern_search(pattern, line, -1));
}

static void test_number_list(void)
{
	g_autoptr(GArray) numbers = number_list_parse("8, 0-2 4..5", 0, 8, NULL);
	static const int expected[] = { 8, 0, 1, 2, 4, 5 };
	g_assert_cmpmem(numbers->data, numbers->len * sizeof(int), expected, sizeof(expected));
	static const char *const bad[] = {
		"", "9", "-1", "1-", "3-1", "1,1", "0-2,2", "1-2-3", "x"
	};
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
		g_assert_null(number_list_parse(bad[i], 0, 8, NULL));
}

static void test_quoting_round_trip(void)
{
	const char *words[] = {
		"./a-b", "", "two words", "it's", "a|b", "\"\\", "#x", "$y\n", NULL
	};
	g_autofree char *line = quote_for_shell(words);
	g_assert_true(g_str_has_prefix(line, "./a-b '' "));
	g_auto(GStrv) again = command_line_split(line, NULL);
	g_assert_cmpstrv(again, words);
}

static void test_operators_refused(void)
{
	static const char *const lines[] = { "a|b", "a >b", "a 'x' && b", "a \"\\\"\";", "", "'a" };
	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
		g_assert_null(command_line_split(lines[i], NULL));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/plan/distance", test_distance);
	g_test_add_func("/plan/nearest", test_nearest);
	g_test_add_func("/plan/pattern-in-any-bytes", test_pattern_in_any_bytes);
	g_test_add_func("/plan/pattern-on-long-line", test_pattern_on_long_line);
	g_test_add_func("/plan/number-list", test_number_list);
	g_test_add_func("/plan/quoting-round-trip", test_quoting_round_trip);
	g_test_add_func("/plan/operators-refused", test_operators_refused);
	return g_test_run();
}
