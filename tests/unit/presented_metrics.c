/* The paths, titles and marks that the terminal, the page and CSV share. */
#include "quoted_json.h"
#include "report/metrics.h"

static void test_paths(void)
{
	g_autoptr(Point) point =
		from_quoted(point, "{'regions': {'load': {'seconds': 2, 'perf': {'cycles': 5}}}}");
	g_auto(Metrics) metrics = { 0 };
	FOR_EACH_FIELD(field, metrics_type())
		metrics_add(&metrics, field, &point->metrics);
	const struct metric *seconds = map_find(&metrics, "regions.load.seconds");
	g_assert_true(g_str_has_prefix(seconds->title, "load: "));
	g_assert_cmpstr(format_in_unit(metric_number(seconds), seconds->unit).text, ==, "2 s");
	g_assert_cmpfloat(metric_number(map_find(&metrics, "regions.load.perf.cycles")), ==, 5);
	g_assert_null(map_find(&metrics, "io.disk_read"));
}

static void test_marks(void)
{
	static const char *const marks[][2] = {
		{ "perf.cycles", "~" },
		{ "perf.faults", "" },
		{ "derived.ipc", "~" },
		{ "derived.per_operation.faults", "" },
		{ "time.cpu", "" },
		{ "time.blocked", "~" },
		{ "io.disk_read", "" },
		{ "bandwidth.total", "~" },
		{ "bandwidth.peak.read", "" },
		{ "characterization.ilp", "" },
		{ "characterization.ilp_at_least", ">=" },
		{ "characterization.branch_entropy.local", "~" },
	};
	g_autoptr(Point) point = from_quoted(
		point,
		"{'perf': {'cycles': 1, 'faults': 1}, 'coverage': {'cycles': 0.5, 'time': 0.5}, "
		"'bandwidth': {'source': 'simulate'}, 'characterization': {'sampling': "
		"{'lower_bounds': ['ilp_at_least'], 'estimates': ['branch_entropy']}}}");
	for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
		g_assert_cmpstr(metric_mark(point, marks[i][0]), ==, marks[i][1]);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/presented_metrics/paths", test_paths);
	g_test_add_func("/presented_metrics/marks", test_marks);
	return g_test_run();
}
