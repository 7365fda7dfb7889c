/* The summary's counters and bandwidth, and what could not be measured. */
#include <math.h>

#include "analysis/derived.h"
#include "analysis/point.h"
#include "analysis/waiting.h"
#include "base/format.h"
#include "report/summary_parts.h"
#include "report/terminal.h"

/* Returns whether any of them is an estimate. */
static bool add_times(struct table *table, const cJSON *point)
{
	const cJSON *time = json_get(point, "time");
	double idle = json_number(time, "idle");
	bool partial = json_number(json_get(point, "coverage"), "time") < 1;
	const struct {
		const char *heading;
		double seconds;
		bool estimated;
	} columns[] = { { "on CPU", json_number(time, "cpu") },
			{ "blocked", waiting_blocked(point), partial },
			{ "CPU wait", json_number(time, "runnable"), partial },
			{ "idle", idle > 0 ? idle : NAN } };
	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
		if (isfinite(columns[i].seconds))
			table_number(table, columns[i].heading, "%s%s",
				     columns[i].estimated ? "~" : "",
				     format_seconds(fmax(0, columns[i].seconds)).text);
	}
	return partial;
}

/* Returns whether any of them is an estimate. */
static bool add_counters(struct table *table, const cJSON *point)
{
	bool any_estimate = false;
	const cJSON *counter;
	cJSON_ArrayForEach(counter, json_members(point, "perf")) {
		const char *name = counter->string;
		bool shown_as_time = g_str_equal(name, "task-clock") &&
				     isfinite(json_number(json_get(point, "time"), "cpu"));
		if (!cJSON_IsNumber(counter) || shown_as_time)
			continue;
		bool estimate = json_number(json_get(point, "coverage"), name) < 1;
		table_number(table, name, "%s%s", estimate ? "~" : "",
			     format_counter(counter->valuedouble, name).text);
		any_estimate |= estimate;
	}
	return any_estimate;
}

static void add_derived(struct table *table, const cJSON *point, bool estimated)
{
	for (const struct derived_figure *row = derived_figure_table; row->key; row++) {
		double value = json_number(json_get(point, "derived"), row->key);
		if (isfinite(value) && !g_str_equal(row->key, "cpi"))
			table_number(
				table, row->key, "%s%s", estimated ? "~" : "",
				(row->share ? format_share(value) : format_number(value)).text);
	}
}

/* Returns whether it shows an estimate. */
static bool add_bytes(struct table *table, const char *heading, double bytes, bool estimated)
{
	if (bytes > 0)
		table_number(table, heading, "%s%s", estimated ? "~" : "",
			     format_bytes(bytes).text);
	return bytes > 0 && estimated;
}

/* A main thread that only waits for its workers would pass for contention. */
static void print_coordination(FILE *file, const cJSON *point)
{
	const cJSON *run = json_point_typical_run(point);
	double share = waiting_of_coordinators(run, point_threads(point)) / waiting_blocked(run);
	if (point_threads(point) && share > 0.1)
		terminal_print(file,
			       "  At -t %d, %s of the blocked time is the main thread's, not the "
			       "workers'.",
			       point_threads(point), format_share(fmin(share, 1)).text);
}

void summary_print_counters(FILE *file, const GPtrArray *points)
{
	g_autoptr(Table) table = table_new();
	bool any_estimate = false;
	for (guint i = 0; i < points->len; i++) {
		const cJSON *point = points->pdata[i];
		summary_start_row(table, point);
		any_estimate |= add_times(table, point);
		bool estimated = add_counters(table, point);
		any_estimate |= estimated;
		add_derived(table, point, estimated);
		add_bytes(table, "memory", json_number(point, "peak_memory"), false);
		const cJSON *io = json_get(point, "io");
		bool partial = json_number(json_get(point, "coverage"), "io") < 1;
		any_estimate |=
			add_bytes(table, "disk read", json_number(io, "disk_read"), partial);
		any_estimate |=
			add_bytes(table, "disk written", json_number(io, "disk_written"), partial);
	}
	summary_print_table(file, table);
	print_coordination(file, points->pdata[points->len - 1]);
	if (any_estimate)
		terminal_print(file, "  ~ marks an estimate, scaled up from part of the window.");
}

void summary_print_bandwidth(FILE *file, const GPtrArray *points)
{
	g_autoptr(Table) table = table_new();
	const char *bias = NULL;
	for (guint i = 0; i < points->len; i++) {
		const cJSON *bandwidth = json_members(points->pdata[i], "bandwidth");
		if (!bandwidth)
			continue;
		summary_start_row(table, points->pdata[i]);
		bool estimated = json_flag(bandwidth, "estimated") ||
				 g_strcmp0(json_text(bandwidth, "source"), "simulate") == 0;
		static const char *const columns[][2] = { { "total", "bandwidth" },
							  { "read", "read" },
							  { "write", "write" } };
		for (size_t c = 0; c < G_N_ELEMENTS(columns); c++) {
			double rate = json_number(bandwidth, columns[c][0]);
			if (isfinite(rate))
				table_number(table, columns[c][1], "%s%s/s", estimated ? "~" : "",
					     format_bytes(rate).text);
			else
				table_number(table, columns[c][1], "-");
		}
		double share = json_number(json_get(bandwidth, "peak"), "share");
		if (isfinite(share))
			table_number(table, "of peak", "%s", format_share(share).text);
		double idle = json_number(json_get(bandwidth, "idle"), "total");
		if (isfinite(idle))
			table_number(table, "when idle", "%s/s", format_bytes(idle).text);
		if (json_text(bandwidth, "source"))
			table_words(table, "source", "%s", json_text(bandwidth, "source"));
		if (json_text(bandwidth, "scope"))
			table_words(table, "scope", "%s", json_text(bandwidth, "scope"));
		bias = json_text(bandwidth, "bias");
	}
	summary_print_table(file, table);
	if (bias)
		terminal_print(file, "  Bandwidth: %s", bias);
}

/* Reasons that other parts of the summary give, or that need no telling. */
static bool is_told_elsewhere(const char *key)
{
	static const char *const keys[] = { "result",  "speedup", "interval", "scaling",
					    "machine", "agent",	  NULL };
	return g_strv_contains(keys, key);
}

static void print_shared_reason(FILE *file, const cJSON *first)
{
	g_autoptr(GString) names = g_string_new(NULL);
	int count = 0;
	bool has_bandwidth = false;
	for (const cJSON *other = first; other; other = other->next) {
		if (is_told_elsewhere(other->string) || !cJSON_Compare(other, first, true))
			continue;
		has_bandwidth |= g_str_equal(other->string, "bandwidth");
		if (++count <= 2)
			g_string_append_printf(names, "%s%s", count > 1 ? ", " : "", other->string);
	}
	if (count > 2)
		g_string_append_printf(names, " and %d more", count - 2);
	/* A reason that other figures share is not one that a simulation would get round. */
	bool needs_pointer = has_bandwidth && count == 1 &&
			     !strstr(first->valuestring, "simulat") &&
			     !strstr(first->valuestring, "--bandwidth none");
	terminal_print(file, "  No %s: %s%s.", names->str, first->valuestring,
		       needs_pointer ? "; --bandwidth simulate works anywhere" : "");
}

void summary_print_unmeasured(FILE *file, const cJSON *point)
{
	g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
	const cJSON *reason;
	cJSON_ArrayForEach(reason, json_members(point, "unavailable")) {
		if (cJSON_IsString(reason) && !is_told_elsewhere(reason->string) &&
		    g_hash_table_add(told, reason->valuestring) && g_hash_table_size(told) <= 5)
			print_shared_reason(file, reason);
	}
}
