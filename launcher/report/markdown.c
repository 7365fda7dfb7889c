#include "report/markdown.h"

#include "analysis/point.h"
#include "base/format.h"
#include "flamegraph/functions.h"
#include "report/table.h"
#include "store/result.h"

#include <math.h>

enum {
	MOST_FUNCTIONS = 30
};

static void add_speedup(struct table *table, const cJSON *summary)
{
	if (!isfinite(json_number(summary, "speedup")))
		return;
	table_number(table, "speed-up", "%.2fx", json_number(summary, "speedup"));
	table_number(table, "efficiency", "%s",
		     format_share(json_number(summary, "efficiency")).text);
}

static void add_point(struct table *table, const cJSON *result, const cJSON *point)
{
	const char *unit = json_text(result, "unit") ?: "";
	struct estimate median = point_median(point);
	table_start_row(table);
	table_words(table, "configuration", "%s", json_result_name(result));
	if (point_threads(point))
		table_number(table, "threads", "%d", point_threads(point));
	bool has_unit = !isfinite(median.value) || g_str_equal(unit, "s");
	table_number(table, "median", "%s %s", format_result(median.value, unit).text,
		     has_unit ? "" : unit);
	if (isfinite(median.low))
		table_number(table, "95% interval", "%s to %s",
			     format_result(median.low, unit).text,
			     format_result(median.high, unit).text);
	table_number(table, "runs", "%d", json_count(json_get(point, "summary"), "count"));
	if (json_count(point, "failed_runs"))
		table_number(table, "failed", "%d", json_count(point, "failed_runs"));
	if (cJSON_GetArraySize(json_items(result, "bench_results")) > 1)
		add_speedup(table, json_get(point, "summary"));
	if (json_text(point, "hardware"))
		table_words(table, "hardware", "%s", json_text(point, "hardware"));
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
	cJSON_ArrayForEach(point, json_items(result, "bench_results"))
		finding = json_items(json_get(point, "scaling"), "finding") ?: finding;
	g_autoptr(GString) text = g_string_new(NULL);
	append_lines(text, finding);
	if (finding && json_flag(json_get(result, "scaling"), "assumes_same_work"))
		g_string_append(text, " The speed-up assumes the same total work.");
	append_lines(text, json_items(result, "warnings"));
	if (!text->len)
		return;
	g_autofree char *name = markdown_text(json_result_name(result));
	g_autofree char *notes = markdown_text(text->str + 1);
	fprintf(out, "\n**%s:** %s\n", name, notes);
}

static void put_machine(const cJSON *env, FILE *out)
{
	g_autofree char *machine = g_strdup_printf(
		"%s, %d CPUs, Linux %s", json_text(env, "cpu_model") ?: "an unknown CPU",
		json_count(env, "cpu_num"), json_text(env, "os_release") ?: "of unknown release");
	g_autofree char *shown = markdown_text(machine);
	fprintf(out, "\nMeasured by shumai-exec on %s.\n", shown);
}

void markdown_write_results(const cJSON *results, FILE *out)
{
	g_autoptr(Table) table = table_new();
	bool one_machine = true;
	const cJSON *result, *point;
	cJSON_ArrayForEach(result, results) {
		cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
			add_point(table, result, point);
			one_machine &= !json_text(point, "hardware");
		}
	}
	table_print_markdown(table, out);
	cJSON_ArrayForEach(result, results)
		put_notes(result, out);
	if (one_machine)
		put_machine(json_get(results->child, "env"), out);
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
		table_number(table, "self", "%s", format_share(cost->self / whole).text);
		table_number(table, "total", "%s", format_share(cost->total / whole).text);
		table_words(table, "function", "%s", cost->name);
		if (cost->file)
			table_words(table, "hottest line", "%s:%u", cost->file, cost->line);
	}
	table_print_markdown(table, out);
}
