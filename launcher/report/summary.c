#include "report/summary.h"

#include <math.h>

#include "analysis/measure.h"
#include "analysis/point.h"
#include "analysis/warnings.h"
#include "base/format.h"
#include "flamegraph/printable.h"
#include "report/summary_parts.h"
#include "report/terminal.h"
#include "store/profiles.h"
#include "store/result.h"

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
	const cJSON *all = json_items(result, "bench_results");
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
		table_number(table, "threads", "%d", point_threads(point));
	else
		table_number(table, "threads", "as is");
}

void summary_print_table(FILE *file, const struct table *table)
{
	if (!table_is_empty(table))
		fputc('\n', file);
	table_print(table, file);
}

static void print_title(FILE *file, const cJSON *result, const cJSON *point)
{
	const cJSON *window = json_get(point, "window");
	fputc('\n', file);
	if (!json_text(window, "kind")) {
		terminal_print(file, "%s", json_result_name(result));
		return;
	}
	g_autoptr(GString) kind = g_string_new(json_text(window, "kind"));
	if (json_number(window, "count") > 1)
		g_string_append_printf(kind, ", %s entries a run",
				       format_number(json_number(window, "count")).text);
	if (measure_of(result) == MEASURE_RATE || measure_of(result) == MEASURE_SCORE ||
	    json_flag(window, "cut"))
		g_string_append_printf(kind, ", %s",
				       format_seconds(json_number(window, "seconds")).text);
	bool has_figures = kind->len > strlen(json_text(window, "kind"));
	if (has_figures && cJSON_GetArraySize(json_items(result, "bench_results")) > 1)
		g_string_append_printf(kind, " at -t %d", point_threads(point));
	terminal_print(file, "%s  (window: %s)", json_result_name(result), kind->str);
}

static void add_speedup(struct table *table, const cJSON *summary)
{
	double speedup = json_number(summary, "speedup");
	double low = json_number(summary, "speedup_low");
	double high = json_number(summary, "speedup_high");
	if (!isfinite(speedup))
		return;
	if (low < high)
		table_words(table, "speed-up", "%.2fx (%.2f to %.2f)", speedup, low, high);
	else
		table_words(table, "speed-up", "%.2fx", speedup);
	table_number(table, "efficiency", "%s",
		     format_share(json_number(summary, "efficiency")).text);
}

static void add_result(struct table *table, const cJSON *result, const cJSON *point, bool intervals)
{
	const char *unit = json_text(result, "unit");
	const cJSON *summary = json_get(point, "summary");
	int runs = point_run_count(point);
	int failed = json_count(point, "failed_runs");
	if (failed)
		table_number(table, "runs", "%d of %d", runs - failed, runs);
	else
		table_number(table, "runs", "%d", runs);

	struct estimate median = point_median(point);
	table_number(table, unit && !g_str_equal(unit, "s") ? unit : "time", "%s",
		     format_result(median.value, unit).text);
	if (!intervals)
		return;
	if (isfinite(median.low))
		table_number(table, "95% interval", "%s to %s",
			     format_result(median.low, unit).text,
			     format_result(median.high, unit).text);
	else
		table_number(table, "95% interval", "-");
	table_number(table, "spread", "%s", format_share(json_number(summary, "spread")).text);
}

static void print_results(FILE *file, const cJSON *result, const GPtrArray *points)
{
	bool intervals = false;
	for (guint i = 0; i < points->len; i++)
		intervals |= isfinite(point_median(points->pdata[i]).low);
	g_autoptr(Table) table = table_new();
	for (guint i = 0; i < points->len; i++) {
		const cJSON *point = points->pdata[i];
		const cJSON *summary = json_get(point, "summary");
		summary_start_row(table, point);
		add_result(table, result, point, intervals);
		if (points->len > 1)
			add_speedup(table, summary);
		int outliers = cJSON_GetArraySize(json_items(summary, "outliers"));
		if (outliers)
			table_number(table, "outliers", "%d", outliers);
		double fairness = json_number(json_get(point, "fairness"), "index");
		if (isfinite(fairness))
			table_number(table, "fairness", "%.2f", fairness);
		if (json_text(point, "hardware"))
			table_words(table, "hardware", "%s", json_text(point, "hardware"));
	}
	table_print(table, file);
}

/* Says why the first point that lacks `key` does. Returns whether there is one. */
static bool print_reason(FILE *file, const GPtrArray *points, const char *key, const char *what)
{
	for (guint i = 0; i < points->len; i++) {
		const char *reason = json_text(json_get(points->pdata[i], "unavailable"), key);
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
	if (json_flag(json_get(result, "scaling"), "assumes_same_work"))
		terminal_print(file,
			       "  The speed-up assumes the same total work at every thread count.");
}

static void print_fits(FILE *file, const cJSON *result)
{
	const cJSON *scaling = json_get(result, "scaling");
	const cJSON *amdahl = json_members(scaling, "amdahl");
	const cJSON *usl = json_members(scaling, "usl");
	if (amdahl)
		terminal_print(file, "  Amdahl's law fits within %s, with a serial share of %s.",
			       format_share(json_number(amdahl, "error")).text,
			       format_share(json_number(amdahl, "serial")).text);
	if (isfinite(json_number(usl, "peak_threads")))
		terminal_print(file,
			       "  The universal scalability law fits within %s, and peaks near "
			       "%.0f threads.",
			       format_share(json_number(usl, "error")).text,
			       json_number(usl, "peak_threads"));
}

/* The finding of the highest thread count that has one. */
static void print_finding(FILE *file, const cJSON *result)
{
	const cJSON *finding = NULL;
	const cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
		if (json_items(json_get(point, "scaling"), "finding"))
			finding = json_items(json_get(point, "scaling"), "finding");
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
		const char *unit = json_text(result, "unit");
		table_start_row(table);
		table_words(table, "configuration", "%s", json_result_name(result));
		if (point_threads(point))
			table_number(table, "threads", "%d", point_threads(point));
		table_number(table, "result", "%s",
			     format_result(point_median(point).value, unit).text);
		if (unit && !g_str_equal(unit, "s"))
			table_words(table, "unit", "%s", unit);
		table_number(table, "spread", "%s",
			     format_share(json_number(json_get(point, "summary"), "spread")).text);
		if (ends->len > 1)
			add_speedup(table, json_get(point, "summary"));
		if (json_text(json_get(point, "scaling"), "cause"))
			table_words(table, "lost to", "%s",
				    json_text(json_get(point, "scaling"), "cause"));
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
			json_count(point, "failed_runs"), json_result_name(result));
	if (point_threads(point))
		g_string_append_printf(text, " at -t %d", point_threads(point));
	if (json_text(run, "failure"))
		g_string_append_printf(text, ", first: %s", json_text(run, "failure"));
	else
		g_string_append_printf(text, ", first with status %.0f",
				       json_number(run, "status"));
	if (directory && json_text(run, "log"))
		g_string_append_printf(text, " (%s/%s)", directory, json_text(run, "log"));
	return g_string_free(text, false);
}

static void gather_failures(GPtrArray *notes, const char *directory, const cJSON *result)
{
	const cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
		const cJSON *run;
		cJSON_ArrayForEach(run, json_items(point, "runs")) {
			if (!json_run_succeeded(run)) {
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
		cJSON_ArrayForEach(warning, json_items(result, "warnings")) {
			const char *text = cJSON_GetStringValue(warning);
			if (text && g_hash_table_add(seen, warning_wording(text)))
				g_ptr_array_add(notes,
						g_strdup_printf("Warning%s%s: %s",
								several ? ", first for " : "",
								several ? json_result_name(result) : "",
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
		cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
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
	const char *svg = json_text(json_get(last_of(ends), "profile"), "svg");
	fprintf(file, "Report:     %s/report.html\n", folder);
	if (cJSON_GetArraySize(results) > 1) {
		fprintf(file, "Results:    %s/*.json, flamegraphs in %s/*.files\n", folder, folder);
		return;
	}
	g_autofree char *name = printable(json_result_file_name(results->child));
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
