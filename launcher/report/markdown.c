#include "report/markdown.h"

#include "analysis/finding.h"
#include "analysis/point.h"
#include "base/format.h"
#include "flamegraph/functions.h"
#include "report/table.h"

enum {
	MOST_FUNCTIONS = 30
};

static void add_speedup(struct table *table, const struct summary *summary)
{
	if (!isfinite(summary->speedup))
		return;
	table_number(table, "speed-up", "%.2fx", summary->speedup);
	table_number(table, "efficiency", "%s", format_share(summary->efficiency).text);
}

static void add_point(struct table *table, const struct result *result, const struct point *point)
{
	const char *unit = result->unit ?: "";
	struct estimate median = point_median(point);
	table_start_row(table);
	table_words(table, "configuration", "%s", result_name(result));
	if (point->threads)
		table_number(table, point->counts_clients ? "clients" : "threads", "%d",
			     point->threads);
	bool has_unit = !isfinite(median.value) || g_str_equal(unit, "s");
	table_number(table, "median", "%s %s", format_result(median.value, unit).text,
		     has_unit ? "" : unit);
	if (isfinite(median.low))
		table_number(table, "95% interval", "%s to %s",
			     format_result(median.low, unit).text,
			     format_result(median.high, unit).text);
	table_number(table, "runs", "%d", point->summary.count);
	if (point->failed_runs)
		table_number(table, "failed", "%d", point->failed_runs);
	if (result->points.len > 1)
		add_speedup(table, &point->summary);
	if (point->hardware)
		table_words(table, "hardware", "%s", point->hardware);
}

static void put_notes(const struct result *result, FILE *out)
{
	const struct point *lead = finding_lead(result);
	struct text_list finding = lead ? lead->scaling.finding : (struct text_list){ 0 };
	g_autoptr(GString) text = g_string_new(NULL);
	FOR_EACH(line, finding)
		g_string_append_printf(text, " %s", line ?: "");
	if (finding.len && result->scaling.assumes_same_work)
		g_string_append(text, " The speed-up assumes the same total work.");
	FOR_EACH(warning, result->warnings)
		g_string_append_printf(text, " %s", warning->text);
	if (!text->len)
		return;
	g_autofree char *name = markdown_text(result_name(result));
	g_autofree char *notes = markdown_text(text->str + 1);
	fprintf(out, "\n**%s:** %s\n", name, notes);
}

static void put_machine(const struct environment *env, FILE *out)
{
	g_autofree char *machine =
		g_strdup_printf("%s, %.0f CPUs, Linux %s", env->cpu_model ?: "an unknown CPU",
				fmax(env->cpu_num, 0), env->os_release ?: "of unknown release");
	g_autofree char *shown = markdown_text(machine);
	fprintf(out, "\nMeasured by shumai-exec on %s.\n", shown);
}

struct table *markdown_results_table(const struct result_list *results)
{
	struct table *table = table_new();
	FOR_EACH(result, *results) {
		FOR_EACH(point, result->points)
			add_point(table, result, point);
	}
	return table;
}

void markdown_write_results(const struct result_list *results, FILE *out)
{
	g_autoptr(Table) table = markdown_results_table(results);
	bool one_machine = true;
	FOR_EACH(result, *results) {
		FOR_EACH(point, result->points)
			one_machine &= !point->hardware;
	}
	table_print_markdown(table, out);
	FOR_EACH(result, *results)
		put_notes(result, out);
	if (one_machine)
		put_machine(&results->items[0]->env, out);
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
		if (cost->file && cost->line)
			table_words(table, "hottest line", "%s:%u", cost->file, cost->line);
	}
	table_print_markdown(table, out);
}
