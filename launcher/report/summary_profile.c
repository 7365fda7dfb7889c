/* The summary's account of where the time went: functions, windows, regions and ranks. */
#include <math.h>

#include "analysis/point.h"
#include "base/format.h"
#include "report/summary_parts.h"
#include "report/terminal.h"

enum {
	MOST_FUNCTIONS = 5,
	MOST_REGIONS = 6,
};

static const cJSON *hottest_of(const cJSON *point)
{
	return json_items(json_get(point, "profile"), "hottest");
}

static void print_hottest_table(FILE *file, const cJSON *point)
{
	g_autoptr(Table) table = table_new();
	for (int i = 0; i < MIN(MOST_FUNCTIONS, cJSON_GetArraySize(hottest_of(point))); i++) {
		const cJSON *function = cJSON_GetArrayItem(hottest_of(point), i);
		table_start_row(table);
		table_number(table, "   self", "%s",
			     format_share(json_number(function, "share")).text);
		table_function(table, "hottest functions", function);
	}
	summary_print_table(file, table);
}

static void print_hottest_line(FILE *file, const cJSON *point)
{
	g_autoptr(GString) line = g_string_new(NULL);
	for (int i = 0; i < MIN(3, cJSON_GetArraySize(hottest_of(point))); i++) {
		const cJSON *function = cJSON_GetArrayItem(hottest_of(point), i);
		g_autofree char *name = terminal_text_within(json_text(function, "name"), 40);
		g_autofree char *entry =
			g_strdup_printf("%s %s %s", i ? "," : "",
					format_share(json_number(function, "share")).text, name);
		if (terminal_width_of(line->str) + terminal_width_of(entry) > TERMINAL_WIDTH - 22)
			break;
		g_string_append(line, entry);
	}
	if (line->len && !point_threads(point))
		fprintf(file, "  Hottest:%s\n", line->str);
	else if (line->len)
		fprintf(file, "  Hottest at -t %d:%s\n", point_threads(point), line->str);
}

void summary_print_hottest(FILE *file, const GPtrArray *points, bool in_full)
{
	for (guint i = 0; i < points->len; i++) {
		if (in_full)
			print_hottest_table(file, points->pdata[i]);
		else
			print_hottest_line(file, points->pdata[i]);
	}
}

static double total_of(const cJSON *result, const char *key)
{
	double total = 0;
	const cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results"))
		total += fmax(0, json_number(json_get(point, "profile"), key));
	return total;
}

void summary_print_sampling(FILE *file, const cJSON *result, bool only_faults)
{
	const cJSON *point = cJSON_GetArrayItem(json_items(result, "bench_results"), 0);
	const cJSON *profile = json_get(point, "profile");
	g_autoptr(GString) faults = g_string_new(NULL);
	static const char *const kinds[] = { "lost", "throttled", "truncated" };
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		if (total_of(result, kinds[i]) > 0)
			g_string_append_printf(faults, ", %.0f %s", total_of(result, kinds[i]),
					       kinds[i]);
	}
	if (!json_text(profile, "sampler") || (only_faults && !faults->len))
		return;
	g_autofree char *rate =
		json_text(profile, "event")
			? g_strdup_printf("one per %s %s",
					  format_number(json_number(profile, "period")).text,
					  json_text(profile, "event"))
			: g_strdup_printf("%d Hz", json_count(profile, "frequency"));
	double samples = total_of(result, "samples");
	terminal_print(file, "  %.0f sample%s (%s, %s)%s.", samples, samples == 1 ? "" : "s",
		       json_text(profile, "sampler"), rate, faults->str);
}

static void add_latency(struct table *table, const cJSON *latency)
{
	static const char *const keys[] = { "min", "median", "p99", "max" };
	for (size_t i = 0; latency && i < G_N_ELEMENTS(keys); i++)
		table_number(table, keys[i], "%s",
			     format_seconds(json_number(latency, keys[i])).text);
}

void summary_print_latency(FILE *file, const GPtrArray *points)
{
	g_autoptr(Table) table = table_new();
	for (guint i = 0; i < points->len; i++) {
		const cJSON *window = json_get(points->pdata[i], "window");
		/* One window per thread is the run's length again, and no distribution. */
		if (!json_members(window, "latency") ||
		    !(json_number(window, "count") > MAX(1, point_threads(points->pdata[i]))))
			continue;
		summary_start_row(table, points->pdata[i]);
		table_number(table, "windows", "%s",
			     format_number(json_number(window, "count")).text);
		add_latency(table, json_get(window, "latency"));
		table_number(table, "marker cost", "%s",
			     format_seconds(json_number(window, "marker_cost")).text);
	}
	summary_print_table(file, table);
}

static int longest_first(const cJSON *a, const cJSON *b)
{
	double difference = json_number(b, "seconds") - json_number(a, "seconds");
	return (difference > 0) - (difference < 0);
}

void summary_print_regions(FILE *file, const cJSON *point)
{
	g_autoptr(cJSON) regions = cJSON_Duplicate(json_members(point, "regions"), true);
	if (!regions)
		return;
	json_sort(regions, longest_first);
	g_autofree char *heading =
		point_threads(point) ? g_strdup_printf("region at -t %d", point_threads(point))
				     : g_strdup("region");
	g_autoptr(Table) table = table_new();
	int count = 0;
	const cJSON *region;
	cJSON_ArrayForEach(region, regions) {
		if (++count > MOST_REGIONS)
			continue;
		g_autofree char *name = terminal_text_within(region->string, 28);
		table_start_row(table);
		table_words(table, heading, "%s", name);
		table_number(table, "calls", "%s",
			     format_number(json_number(region, "calls")).text);
		table_number(table, "time", "%s",
			     format_seconds(json_number(region, "seconds")).text);
		add_latency(table, json_members(region, "latency"));
	}
	summary_print_table(file, table);
	if (count > MOST_REGIONS)
		fprintf(file, "  and %d more regions\n", count - MOST_REGIONS);
}

void summary_print_ranks(FILE *file, const GPtrArray *points)
{
	g_autoptr(Table) table = table_new();
	for (guint i = 0; i < points->len; i++) {
		const cJSON *point = points->pdata[i];
		const cJSON *imbalance = json_members(point, "imbalance");
		if (!imbalance)
			continue;
		summary_start_row(table, point);
		table_number(table, "ranks", "%d", cJSON_GetArraySize(json_items(point, "ranks")));
		table_number(table, "slowest", "%d", json_count(imbalance, "slowest_rank"));
		table_number(table, "its time over the mean", "%s",
			     format_change(json_number(imbalance, "seconds")).text);
		table_number(table, "most CPU time over the mean", "%s",
			     format_change(json_number(imbalance, "cpu")).text);
	}
	summary_print_table(file, table);
}
