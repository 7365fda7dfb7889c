#include "report/summary.h"

#include <math.h>

#include "flamegraph/printable.h"
#include "base/format.h"
#include "report/summary_parts.h"
#include "report/terminal.h"
#include "analysis/measure.h"
#include "analysis/point.h"
#include "store/profiles.h"
#include "store/result.h"
#include "analysis/warnings.h"

enum {
	MOST_RESULT_ROWS = 9,
	MOST_DETAIL_ROWS = 3,
	MOST_TABLES = 4,
	MOST_LINES = 24,
	MOST_NOTES = 8,
};

/* At most so many of the points, evenly spread, with the first and the last. */
static GPtrArray *some_points(const cJSON *result, int most)
{
	const cJSON *all = record_items(result, "bench_results");
	int count = cJSON_GetArraySize(all);
	GPtrArray *points = g_ptr_array_new();
	for (int i = 0; i < MIN(count, most); i++) {
		int index = count <= most ? i : (int)((gint64)i * (count - 1) / (most - 1));
		g_ptr_array_add(points, cJSON_GetArrayItem(all, index));
	}
	return points;
}

static const cJSON *last_of(const GPtrArray *points)
{
	return points->len ? points->pdata[points->len - 1] : NULL;
}

void summary_start_row(struct table *table, const cJSON *point)
{
	table_start_row(table);
	if (point_threads(point))
		table_figure(table, "threads", "%d", point_threads(point));
	else
		table_figure(table, "threads", "as is");
}

void summary_print_table(FILE *file, const struct table *table)
{
	if (!table_is_empty(table))
		fputc('\n', file);
	table_print(table, file);
}

static void print_title(FILE *file, const cJSON *result, const cJSON *point)
{
	const cJSON *window = record_get(point, "window");
	fputc('\n', file);
	if (!record_text(window, "kind")) {
		terminal_print(file, "%s", result_name(result));
		return;
	}
	g_autoptr(GString) kind = g_string_new(record_text(window, "kind"));
	if (record_number(window, "count") > 1)
		g_string_append_printf(kind, ", %s entries a run",
				       figure_number(record_number(window, "count")).text);
	if (measure_of(result) == MEASURE_RATE || measure_of(result) == MEASURE_SCORE ||
	    record_flag(window, "cut"))
		g_string_append_printf(kind, ", %s",
				       figure_seconds(record_number(window, "seconds")).text);
	bool has_figures = kind->len > strlen(record_text(window, "kind"));
	if (has_figures && cJSON_GetArraySize(record_items(result, "bench_results")) > 1)
		g_string_append_printf(kind, " at -t %d", point_threads(point));
	terminal_print(file, "%s  (window: %s)", result_name(result), kind->str);
}

static void add_speedup(struct table *table, const cJSON *summary)
{
	double speedup = record_number(summary, "speedup");
	double low = record_number(summary, "speedup_low");
	double high = record_number(summary, "speedup_high");
	if (!isfinite(speedup))
		return;
	if (low < high)
		table_words(table, "speed-up", "%.2fx (%.2f to %.2f)", speedup, low, high);
	else
		table_words(table, "speed-up", "%.2fx", speedup);
	table_figure(table, "efficiency", "%s",
		     figure_share(record_number(summary, "efficiency")).text);
}

static void add_result(struct table *table, const cJSON *result, const cJSON *point, bool intervals)
{
	const char *unit = record_text(result, "unit");
	const cJSON *summary = record_get(point, "summary");
	int runs = point_run_count(point);
	int failed = record_count(point, "failed_runs");
	if (failed)
		table_figure(table, "runs", "%d of %d", runs - failed, runs);
	else
		table_figure(table, "runs", "%d", runs);

	struct estimate median = point_median(point);
	table_figure(table, unit && !g_str_equal(unit, "s") ? unit : "time", "%s",
		     figure_result(median.value, unit).text);
	if (!intervals)
		return;
	if (isfinite(median.low))
		table_figure(table, "95% interval", "%s to %s",
			     figure_result(median.low, unit).text,
			     figure_result(median.high, unit).text);
	else
		table_figure(table, "95% interval", "-");
	table_figure(table, "spread", "%s", figure_share(record_number(summary, "spread")).text);
}

static void print_results(FILE *file, const cJSON *result, const GPtrArray *points)
{
	bool intervals = false;
	for (guint i = 0; i < points->len; i++)
		intervals |= isfinite(point_median(points->pdata[i]).low);
	g_autoptr(Table) table = table_new();
	for (guint i = 0; i < points->len; i++) {
		const cJSON *point = points->pdata[i];
		const cJSON *summary = record_get(point, "summary");
		summary_start_row(table, point);
		add_result(table, result, point, intervals);
		if (points->len > 1)
			add_speedup(table, summary);
		int outliers = cJSON_GetArraySize(record_items(summary, "outliers"));
		if (outliers)
			table_figure(table, "outliers", "%d", outliers);
		double fairness = record_number(record_get(point, "fairness"), "index");
		if (isfinite(fairness))
			table_figure(table, "fairness", "%.2f", fairness);
		if (record_text(point, "hardware"))
			table_words(table, "hardware", "%s", record_text(point, "hardware"));
	}
	table_print(table, file);
}

/* Says why the first point that lacks `key` does. Returns whether there is one. */
static bool print_reason(FILE *file, const GPtrArray *points, const char *key, const char *what)
{
	for (guint i = 0; i < points->len; i++) {
		const char *reason = record_text(record_get(points->pdata[i], "unavailable"), key);
		if (reason) {
			terminal_print(file, "  No %s: %s.", what, reason);
			return true;
		}
	}
	return false;
}

static void print_assumptions(FILE *file, const cJSON *result, const GPtrArray *points)
{
	if (print_reason(file, points, "result", "result") || points->len < 2 ||
	    print_reason(file, points, "speedup", "speed-up"))
		return;
	if (record_flag(record_get(result, "scaling"), "assumes_same_work"))
		terminal_print(file,
			       "  The speed-up assumes the same total work at every thread count.");
}

static void print_fits(FILE *file, const cJSON *result)
{
	const cJSON *scaling = record_get(result, "scaling");
	const cJSON *amdahl = record_members(scaling, "amdahl");
	const cJSON *usl = record_members(scaling, "usl");
	if (amdahl)
		terminal_print(file, "  Amdahl's law fits within %s, with a serial share of %s.",
			       figure_share(record_number(amdahl, "error")).text,
			       figure_share(record_number(amdahl, "serial")).text);
	if (isfinite(record_number(usl, "peak_threads")))
		terminal_print(file,
			       "  The universal scalability law fits within %s, and peaks near "
			       "%.0f threads.",
			       figure_share(record_number(usl, "error")).text,
			       record_number(usl, "peak_threads"));
}

/* The finding of the highest thread count that has one. */
static void print_finding(FILE *file, const cJSON *result)
{
	const cJSON *finding = NULL;
	const cJSON *point;
	cJSON_ArrayForEach(point, record_items(result, "bench_results")) {
		if (record_items(record_get(point, "scaling"), "finding"))
			finding = record_items(record_get(point, "scaling"), "finding");
	}
	const cJSON *line;
	cJSON_ArrayForEach(line, finding) {
		if (cJSON_IsString(line))
			terminal_print(file, "  %s", line->valuestring);
	}
}

static void print_details(FILE *file, const cJSON *result)
{
	g_autoptr(GPtrArray) points = some_points(result, MOST_DETAIL_ROWS);
	print_fits(file, result);
	if (measure_of(result) == MEASURE_INSTRUCTIONS) {
		summary_print_characterization(file, points);
	} else {
		summary_print_counters(file, points);
		summary_print_latency(file, points);
		summary_print_regions(file, last_of(points));
		summary_print_ranks(file, points);
		summary_print_bandwidth(file, points);
	}
	summary_print_unmeasured(file, last_of(points));
	summary_print_hottest(file, points, points->len == 1);
}

static void print_configuration(FILE *file, const cJSON *result, bool alone)
{
	g_autoptr(GPtrArray) points = some_points(result, alone ? MOST_RESULT_ROWS : 4);
	print_title(file, result, last_of(points));
	if (!points->len)
		return;
	print_results(file, result, points);
	print_assumptions(file, result, points);
	print_finding(file, result);
	if (alone) {
		print_details(file, result);
	} else {
		g_ptr_array_remove_range(points, 0, points->len - 1);
		summary_print_hottest(file, points, false);
	}
	summary_print_sampling(file, result, !alone);
}

static void print_one_line_each(FILE *file, const cJSON *results)
{
	g_autoptr(Table) table = table_new();
	int count = 0;
	const cJSON *result;
	cJSON_ArrayForEach(result, results) {
		if (++count > MOST_LINES)
			continue;
		g_autoptr(GPtrArray) ends = some_points(result, 2);
		const cJSON *point = last_of(ends);
		const char *unit = record_text(result, "unit");
		table_start_row(table);
		table_words(table, "configuration", "%s", result_name(result));
		if (point_threads(point))
			table_figure(table, "threads", "%d", point_threads(point));
		table_figure(table, "result", "%s",
			     figure_result(point_median(point).value, unit).text);
		if (unit && !g_str_equal(unit, "s"))
			table_words(table, "unit", "%s", unit);
		table_figure(
			table, "spread", "%s",
			figure_share(record_number(record_get(point, "summary"), "spread")).text);
		if (ends->len > 1)
			add_speedup(table, record_get(point, "summary"));
		if (record_text(record_get(point, "scaling"), "cause"))
			table_words(table, "lost to", "%s",
				    record_text(record_get(point, "scaling"), "cause"));
	}
	summary_print_table(file, table);
	if (count > MOST_LINES)
		fprintf(file, "  and %d more configurations\n", count - MOST_LINES);
}

static char *describe_failure(const char *directory, const cJSON *result, const cJSON *point,
			      const cJSON *run)
{
	GString *text = g_string_new(NULL);
	g_string_printf(text, "Failed and left out: %d of the runs of %s",
			record_count(point, "failed_runs"), result_name(result));
	if (point_threads(point))
		g_string_append_printf(text, " at -t %d", point_threads(point));
	if (record_text(run, "failure"))
		g_string_append_printf(text, ", first: %s", record_text(run, "failure"));
	else
		g_string_append_printf(text, ", first with status %.0f",
				       record_number(run, "status"));
	if (directory && record_text(run, "log"))
		g_string_append_printf(text, " (%s/%s)", directory, record_text(run, "log"));
	return g_string_free(text, false);
}

static void gather_failures(GPtrArray *notes, const char *directory, const cJSON *result)
{
	const cJSON *point;
	cJSON_ArrayForEach(point, record_items(result, "bench_results")) {
		const cJSON *run;
		cJSON_ArrayForEach(run, record_items(point, "runs")) {
			if (!run_succeeded(run)) {
				g_ptr_array_add(notes,
						describe_failure(directory, result, point, run));
				break;
			}
		}
	}
}

/*
 * Configurations share most warnings, so each wording is given once, under the first that has it.
 */
static void gather_warnings(GPtrArray *notes, const cJSON *results)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	bool several = cJSON_GetArraySize(results) > 1;
	const cJSON *result;
	cJSON_ArrayForEach(result, results) {
		const cJSON *warning;
		cJSON_ArrayForEach(warning, record_items(result, "warnings")) {
			const char *text = cJSON_GetStringValue(warning);
			if (text && g_hash_table_add(seen, warning_wording(text)))
				g_ptr_array_add(notes,
						g_strdup_printf("Warning%s%s: %s",
								several ? ", first for " : "",
								several ? result_name(result) : "",
								text));
		}
	}
}

static void print_notes(FILE *file, GPtrArray *notes)
{
	for (guint i = 0; i < MIN(notes->len, MOST_NOTES); i++)
		terminal_print(file, "%s", (const char *)notes->pdata[i]);
	if (notes->len > MOST_NOTES)
		fprintf(file, "... and %u more like these, in the results\n",
			notes->len - MOST_NOTES);
	g_ptr_array_set_size(notes, 0);
}

static void print_journal_note(FILE *file, const cJSON *results)
{
	const cJSON *result;
	cJSON_ArrayForEach(result, results) {
		const cJSON *point;
		cJSON_ArrayForEach(point, record_items(result, "bench_results")) {
			if (!profile_is_held(point))
				continue;
			terminal_print(
				file,
				"The sweep is running, or was killed: its latest runs count here, "
				"but reach the JSON and SVG files only when it goes on "
				"(--resume).");
			return;
		}
	}
}

static void print_places(FILE *file, const char *directory, const cJSON *results)
{
	g_autofree char *folder = printable(directory);
	g_autoptr(GPtrArray) ends = some_points(results->child, 2);
	const char *svg = record_text(record_get(last_of(ends), "profile"), "svg");
	fprintf(file, "Report:     %s/report.html\n", folder);
	if (cJSON_GetArraySize(results) > 1) {
		fprintf(file, "Results:    %s/*.json, flamegraphs in %s/*.files\n", folder, folder);
		return;
	}
	g_autofree char *name = printable(result_file_name(results->child));
	fprintf(file, "Results:    %s/%s.json\n", folder, name);
	g_autofree char *graph = printable(svg ? svg : "");
	if (svg)
		fprintf(file, "Flamegraph: %s/%s\n", folder, graph);
}

void summary_print(FILE *file, const char *directory, const cJSON *results)
{
	int count = cJSON_GetArraySize(results);
	if (!count)
		return;
	const cJSON *result;
	if (count > MOST_TABLES) {
		print_one_line_each(file, results);
	} else {
		cJSON_ArrayForEach(result, results)
			print_configuration(file, result, count == 1);
	}
	fputc('\n', file);

	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	cJSON_ArrayForEach(result, results)
		gather_failures(notes, directory, result);
	print_notes(file, notes);
	gather_warnings(notes, results);
	print_notes(file, notes);
	print_journal_note(file, results);
	if (directory)
		print_places(file, directory, results);
}
