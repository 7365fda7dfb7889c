#include "report/summary.h"

#include "analysis/finding.h"
#include "base/format.h"
#include "flamegraph/printable.h"
#include "report/summary_characterization.h"
#include "report/summary_metrics.h"
#include "report/summary_profile.h"
#include "report/table.h"
#include "report/terminal.h"

enum {
	MOST_RESULT_ROWS = 9,
	MOST_DETAIL_ROWS = 3,
	MOST_TABLES = 4,
	MOST_LINES = 24,
	MOST_NOTES = 8,
};

/* At most `most` points, evenly spread from the first to the last. The list lives in `room`. */
static struct point_list some_points(const struct result *result, struct point **room, size_t most)
{
	size_t count = result->points.len;
	for (size_t i = 0; i < MIN(count, most); i++)
		room[i] = result->points.items[count <= most ? i : i * (count - 1) / (most - 1)];
	return (struct point_list){ .items = room, .len = MIN(count, most) };
}

static const struct point *last_point(const struct result *result)
{
	return result->points.len ? result->points.items[result->points.len - 1] : NULL;
}

static void print_title(FILE *file, const struct result *result)
{
	const struct point *point = last_point(result);
	fputc('\n', file);
	if (!point || !point->metrics.window.kind) {
		terminal_print(file, "%s", result_name(result));
		return;
	}
	const struct window_metrics *window = &point->metrics.window;
	g_autoptr(GString) figures = g_string_new(NULL);
	if (window->count > 1)
		g_string_append_printf(figures, ", %s entries a run",
				       format_number(window->count).text);
	if (result->measure.kind == MEASURE_RATE || result->measure.kind == MEASURE_SCORE ||
	    window->cut)
		g_string_append_printf(figures, ", %s", format_seconds(window->seconds).text);
	if (figures->len && result->points.len > 1)
		g_string_append_printf(figures, " at %s %d", point_option(point), point->threads);
	terminal_print(file, "%s  (window: %s%s)", result_name(result),
		       window_kind_names()[window->kind], figures->str);
}

static void add_speedup(struct table *table, const struct summary *summary)
{
	if (!isfinite(summary->speedup))
		return;
	if (summary->speedup_low < summary->speedup_high)
		table_words(table, "speed-up", "%.2fx (%.2f to %.2f)", summary->speedup,
			    summary->speedup_low, summary->speedup_high);
	else
		table_words(table, "speed-up", "%.2fx", summary->speedup);
	table_number(table, "efficiency", "%s", format_share(summary->efficiency).text);
}

static void add_result(struct table *table, const char *unit, const struct point *point,
		       bool intervals)
{
	const struct summary *summary = &point->summary;
	int runs = point_counted_runs(point);
	if (point->failed_runs)
		table_number(table, "runs", "%d of %d", runs - point->failed_runs, runs);
	else
		table_number(table, "runs", "%d", runs);
	table_number(table, unit && !g_str_equal(unit, "s") ? unit : "time", "%s",
		     format_result(summary->median, unit).text);
	if (!intervals)
		return;
	if (isfinite(summary->low))
		table_number(table, "95% interval", "%s to %s",
			     format_result(summary->low, unit).text,
			     format_result(summary->high, unit).text);
	else
		table_number(table, "95% interval", "-");
	table_number(table, "spread", "%s", format_share(summary->spread).text);
}

static void print_results(FILE *file, const struct result *result, const struct point_list *points)
{
	bool intervals = false;
	FOR_EACH(point, *points)
		intervals |= isfinite(point->summary.low);
	g_autoptr(Table) table = table_new();
	FOR_EACH(point, *points) {
		table_start_threads_row(table, point);
		add_result(table, result->unit, point, intervals);
		if (points->len > 1)
			add_speedup(table, &point->summary);
		if (point->summary.outliers.len)
			table_number(table, "outliers", "%u", point->summary.outliers.len);
		if (isfinite(point->metrics.fairness.index))
			table_number(table, "fairness", "%.2f", point->metrics.fairness.index);
		if (point->hardware)
			table_words(table, "hardware", "%s", point->hardware);
	}
	table_print(table, file);
}

/* Prints the first point's reason for having no `key`. Returns whether any point has one. */
static bool print_reason(FILE *file, const struct point_list *points, const char *key,
			 const char *what)
{
	FOR_EACH(point, *points) {
		const char *reason = reason_text(&point->metrics.unavailable, key);
		if (reason) {
			terminal_print(file, "  No %s: %s.", what, reason);
			return true;
		}
	}
	return false;
}

static void print_assumptions(FILE *file, const struct result *result,
			      const struct point_list *points)
{
	if (print_reason(file, points, "result", "result") || points->len < 2 ||
	    print_reason(file, points, "speedup", "speed-up"))
		return;
	if (result->scaling.assumes_same_work)
		terminal_print(file,
			       "  The speed-up assumes the same total work at every %s count.",
			       point_noun(points->items[0]));
}

static void print_fits(FILE *file, const struct result *result)
{
	const struct result_scaling *scaling = &result->scaling;
	if (isfinite(scaling->amdahl.serial))
		terminal_print(file, "  Amdahl's law fits within %s, with a serial share of %s.",
			       format_share(scaling->amdahl.error).text,
			       format_share(scaling->amdahl.serial).text);
	if (isfinite(scaling->usl.peak_threads))
		terminal_print(file,
			       "  The universal scalability law fits within %s, and peaks near "
			       "%.0f %ss.",
			       format_share(scaling->usl.error).text, scaling->usl.peak_threads,
			       point_noun(last_point(result)));
}

/* Why it does not scale; where there is no scaling to explain, where it waits. */
static void print_finding(FILE *file, const struct result *result)
{
	const struct point *lead = finding_lead(result);
	if (!lead) {
		g_autofree char *waits = finding_of_waits(result, last_point(result));
		if (waits)
			terminal_print(file, "  %s", waits);
		return;
	}
	fputc('\n', file);
	FOR_EACH(line, lead->scaling.finding) {
		if (line)
			terminal_print(file, "  %s", line);
	}
}

static void print_details(FILE *file, const struct result *result)
{
	struct point *room[MOST_DETAIL_ROWS];
	struct point_list points = some_points(result, room, MOST_DETAIL_ROWS);
	print_fits(file, result);
	if (result->measure.kind == MEASURE_INSTRUCTIONS) {
		summary_print_characterization(file, &points);
	} else {
		summary_print_counters(file, result, &points);
		summary_print_latency(file, &points);
		summary_print_regions(file, last_point(result));
		summary_print_ranks(file, &points);
		summary_print_bandwidth(file, &points);
	}
	summary_print_borrowed(file, last_point(result));
	summary_print_generic(file, &points);
	summary_print_allocators(file, last_point(result));
	summary_print_unmeasured(file, last_point(result));
	FOR_EACH(point, points)
		(points.len == 1 ? summary_print_hottest_table : summary_print_hottest_line)(file,
											     point);
}

static void print_configuration(FILE *file, const struct result *result, bool alone)
{
	struct point *room[MOST_RESULT_ROWS];
	struct point_list points = some_points(result, room, alone ? MOST_RESULT_ROWS : 4);
	print_title(file, result);
	if (!points.len)
		return;
	print_results(file, result, &points);
	print_assumptions(file, result, &points);
	print_finding(file, result);
	if (alone)
		print_details(file, result);
	else
		summary_print_hottest_line(file, last_point(result));
	summary_print_sampling(file, result, !alone);
}

static void print_one_line_each(FILE *file, const struct result_list *results)
{
	g_autoptr(Table) table = table_new();
	for (unsigned i = 0; i < MIN(results->len, MOST_LINES); i++) {
		const struct result *result = results->items[i];
		const struct point *point = last_point(result);
		table_start_row(table);
		table_words(table, "configuration", "%s", result_name(result));
		if (!point)
			continue;
		if (point->threads)
			table_number(table, point->counts_clients ? "clients" : "threads", "%d",
				     point->threads);
		table_number(table, "result", "%s",
			     format_result(point->summary.median, result->unit).text);
		if (result->unit && !g_str_equal(result->unit, "s"))
			table_words(table, "unit", "%s", result->unit);
		table_number(table, "spread", "%s", format_share(point->summary.spread).text);
		if (result->points.len > 1)
			add_speedup(table, &point->summary);
		if (point->scaling.bottlenecks.len)
			table_words(
				table, "lost to", "%s",
				bottleneck_kind_names()[point->scaling.bottlenecks.items[0]->kind]);
		else if (point->scaling.cause)
			table_words(table, "lost to", "%s", cause_names()[point->scaling.cause]);
	}
	table_print_apart(table, file);
	if (results->len > MOST_LINES)
		fprintf(file, "  and %u more configurations\n", results->len - MOST_LINES);
}

static char *describe_failure(const char *directory, const struct result *result,
			      const struct point *point, const struct run *run)
{
	GString *text = g_string_new(NULL);
	if (point->failed_runs)
		g_string_printf(text, "Failed and left out: %d of the runs of %s",
				point->failed_runs, result_name(result));
	else
		g_string_printf(text, "Failed: a profiled run of %s", result_name(result));
	if (point->threads)
		g_string_append_printf(text, " at %s %d", point_option(point), point->threads);
	if (run->failure)
		g_string_append_printf(text, ", first: %s", run->failure);
	else
		g_string_append_printf(text, ", first with status %d", run->status);
	if (directory && run->log)
		g_string_append_printf(text, " (%s/%s)", directory, run->log);
	return g_string_free(text, false);
}

static void gather_failures(GPtrArray *notes, const char *directory, const struct result *result)
{
	FOR_EACH(point, result->points) {
		FOR_EACH(run, point->runs) {
			bool counts = run->failure_code != FAILURE_INTERRUPTED ||
				      !point_finished_runs(point);
			if (counts && !run_succeeded(run) && !run->origins) {
				g_ptr_array_add(notes,
						describe_failure(directory, result, point, run));
				break;
			}
		}
	}
}

/* Configurations share most warnings, so each is given once, under the first that has it. */
static void gather_warnings(GPtrArray *notes, const struct result_list *results)
{
	struct warning_list seen = { 0 };
	bool several = results->len > 1;
	FOR_EACH(result, *results) {
		FOR_EACH(warning, result->warnings) {
			if (warning->text && !warnings_have(&seen, warning))
				g_ptr_array_add(notes,
						g_strdup_printf("Warning%s%s: %s",
								several ? ", first for " : "",
								several ? result_name(result) : "",
								warning->text));
		}
		warnings_merge(&seen, &result->warnings);
	}
	model_truncate(warning, &seen, 0);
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

static bool has_journal_runs(const struct result_list *results)
{
	FOR_EACH(result, *results) {
		FOR_EACH(point, result->points) {
			if (point->profile.held)
				return true;
		}
	}
	return false;
}

static void print_places(FILE *file, const char *directory, const struct result_list *results)
{
	g_autofree char *folder = printable(directory);
	fprintf(file, "Report:     %s/report.html\n", folder);
	if (results->len > 1) {
		fprintf(file, "Results:    %s/*.json, flamegraphs in %s/*.files\n", folder, folder);
		return;
	}
	g_autofree char *name = printable(results->items[0]->plan.file_name);
	fprintf(file, "Results:    %s/%s.json\n", folder, name);
	const struct point *point = last_point(results->items[0]);
	if (point && point->profile.cpu.svg) {
		g_autofree char *graph = printable(point->profile.cpu.svg);
		fprintf(file, "Flamegraph: %s/%s\n", folder, graph);
	}
}

void summary_print(FILE *file, const char *directory, const struct result_list *results)
{
	if (!results->len)
		return;
	if (results->len > MOST_TABLES) {
		print_one_line_each(file, results);
	} else {
		FOR_EACH(result, *results)
			print_configuration(file, result, results->len == 1);
	}
	fputc('\n', file);

	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH(result, *results)
		gather_failures(notes, directory, result);
	print_notes(file, notes);
	gather_warnings(notes, results);
	print_notes(file, notes);
	if (has_journal_runs(results))
		terminal_print(
			file,
			"The sweep is running, or was killed: its latest runs count here, but "
			"reach the JSON and SVG files only when it goes on (--resume).");
	if (directory)
		print_places(file, directory, results);
}
