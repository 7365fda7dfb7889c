#include "report/markdown.h"

#include "flamegraph/functions.h"
#include "base/format.h"
#include "report/table.h"
#include "analysis/point.h"
#include "store/result.h"

#include <math.h>

enum {
	MOST_FUNCTIONS = 30
};

static void add_speedup(struct table *table, const cJSON *summary)
{
	if (!isfinite(record_number(summary, "speedup")))
		return;
	table_figure(table, "speed-up", "%.2fx", record_number(summary, "speedup"));
	table_figure(table, "efficiency", "%s",
		     figure_share(record_number(summary, "efficiency")).text);
}

static void add_point(struct table *table, const cJSON *result, const cJSON *point)
{
	const char *unit = record_text(result, "unit") ?: "";
	struct estimate median = point_median(point);
	table_start_row(table);
	table_words(table, "configuration", "%s", result_name(result));
	if (point_threads(point))
		table_figure(table, "threads", "%d", point_threads(point));
	bool has_unit = !isfinite(median.value) || g_str_equal(unit, "s");
	table_figure(table, "median", "%s %s", figure_result(median.value, unit).text,
		     has_unit ? "" : unit);
	if (isfinite(median.low))
		table_figure(table, "95% interval", "%s to %s",
			     figure_result(median.low, unit).text,
			     figure_result(median.high, unit).text);
	table_figure(table, "runs", "%d", record_count(record_get(point, "summary"), "count"));
	if (record_count(point, "failed_runs"))
		table_figure(table, "failed", "%d", record_count(point, "failed_runs"));
	if (cJSON_GetArraySize(record_items(result, "bench_results")) > 1)
		add_speedup(table, record_get(point, "summary"));
	if (record_text(point, "hardware"))
		table_words(table, "hardware", "%s", record_text(point, "hardware"));
}

static void append_lines(GString *text, const cJSON *lines)
{
	const cJSON *line;
	cJSON_ArrayForEach(line, lines)
		if (cJSON_IsString(line))
			g_string_append_printf(text, " %s", line->valuestring);
}

static void put_notes(const cJSON *result, FILE *out)
{
	const cJSON *finding = NULL, *point;
	cJSON_ArrayForEach(point, record_items(result, "bench_results"))
		finding = record_items(record_get(point, "scaling"), "finding") ?: finding;
	g_autoptr(GString) text = g_string_new(NULL);
	append_lines(text, finding);
	if (finding && record_flag(record_get(result, "scaling"), "assumes_same_work"))
		g_string_append(text, " The speed-up assumes the same total work.");
	append_lines(text, record_items(result, "warnings"));
	if (!text->len)
		return;
	g_autofree char *name = markdown_text(result_name(result));
	g_autofree char *notes = markdown_text(text->str + 1);
	fprintf(out, "\n**%s:** %s\n", name, notes);
}

static void put_machine(const cJSON *env, FILE *out)
{
	g_autofree char *machine = g_strdup_printf(
		"%s, %d CPUs, Linux %s", record_text(env, "cpu_model") ?: "an unknown CPU",
		record_count(env, "cpu_num"),
		record_text(env, "os_release") ?: "of unknown release");
	g_autofree char *shown = markdown_text(machine);
	fprintf(out, "\nMeasured by shumai-exec on %s.\n", shown);
}

void markdown_write_results(const cJSON *results, FILE *out)
{
	g_autoptr(Table) table = table_new();
	bool one_machine = true;
	const cJSON *result, *point;
	cJSON_ArrayForEach(result, results) {
		cJSON_ArrayForEach(point, record_items(result, "bench_results")) {
			add_point(table, result, point);
			one_machine &= !record_text(point, "hardware");
		}
	}
	table_print_markdown(table, out);
	cJSON_ArrayForEach(result, results)
		put_notes(result, out);
	if (one_machine)
		put_machine(record_get(results->child, "env"), out);
}

void markdown_write_functions(const struct call_tree *tree,
			      const struct profile_meaning *meaning G_GNUC_UNUSED, FILE *out)
{
	g_autoptr(GArray) costs = call_tree_functions(tree);
	g_autoptr(Table) table = table_new();
	double whole = call_tree_total(tree);
	for (guint i = 0; i < MIN(costs->len, MOST_FUNCTIONS); i++) {
		const struct function_cost *cost = &g_array_index(costs, struct function_cost, i);
		table_start_row(table);
		table_figure(table, "self", "%s", figure_share(cost->self / whole).text);
		table_figure(table, "total", "%s", figure_share(cost->total / whole).text);
		table_words(table, "function", "%s", cost->name);
		if (cost->file)
			table_words(table, "hottest line", "%s:%u", cost->file, cost->line);
	}
	table_print_markdown(table, out);
}
