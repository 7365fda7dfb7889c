#include "report/summary_metrics.h"

#include "analysis/evidence.h"
#include "report/metrics.h"
#include "report/table.h"
#include "report/terminal.h"

enum {
	MOST_REGIONS = 6,
	MOST_REASONS = 5,
};

/* A table that knows whether it shows an estimate, and the point of its current row. */
struct marked_table {
	struct table *table;
	const struct point *point;
	bool has_estimate;
};

static void add_marked(struct marked_table *to, const char *heading, const char *path,
		       struct formatted value)
{
	const char *mark = metric_mark(to->point, path);
	table_number(to->table, heading, "%s%s", mark, value.text);
	to->has_estimate |= *mark != '\0';
}

static void add_seconds(struct marked_table *to, const char *heading, const char *path,
			double seconds)
{
	if (isfinite(seconds))
		add_marked(to, heading, path, format_seconds(fmax(0, seconds)));
}

static void add_bytes(struct marked_table *to, const char *heading, const char *path, double bytes)
{
	if (bytes > 0)
		add_marked(to, heading, path, format_bytes(bytes));
}

/* The default figures have short headings, with which their table fits a line. */
static const char *heading_of(const char *key)
{
	static const char *const headings[][2] = {
		{ "context-switches", "switches" },
		{ "cpu-migrations", "migrations" },
		{ "time.blocked", "blocked" },
		{ "time.runnable", "CPU wait" },
		{ "time.idle", "idle" },
		{ "peak_memory", "memory" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(headings); i++) {
		if (g_str_equal(key, headings[i][0]))
			return headings[i][1];
	}
	return key;
}

void summary_print_borrowed(FILE *file, const struct point *point)
{
	g_autoptr(GString) names = g_string_new(NULL);
	FOR_EACH(name, point->from_profiled_runs)
		g_string_append_printf(names, "%s%s", names->len ? ", " : "",
				       heading_of(name ?: ""));
	if (names->len)
		terminal_print(file, "  Measured only in the profiled runs: %s.", names->str);
}

static void add_counters(struct marked_table *to)
{
	const struct metrics *metrics = &to->point->metrics;
	FOR_EACH(count, metrics->counts.perf) {
		bool shown_as_time =
			g_str_equal(count->name, "task-clock") && isfinite(metrics->time.cpu);
		g_autofree char *path = g_strconcat("perf.", count->name, NULL);
		if (isfinite(count->value) && !shown_as_time)
			add_marked(to, heading_of(count->name), path,
				   format_counter(count->value, count->name));
	}
	FOR_EACH_FIELD(field, derived_metrics_type()) {
		const double *value = field_in(field, &to->point->derived);
		if (field->kind == FIELD_NUMBER && isfinite(*value) &&
		    value != &to->point->derived.cpi)
			add_marked(to, field->name, "derived", format_in_unit(*value, field->unit));
	}
}

/* A main thread that only waits for its workers, or an idle helper, would pass for contention. */
static void print_helpers(FILE *file, const struct result *result, const struct point *point)
{
	struct point_evidence evidence;
	if (!evidence_of(&evidence, result, point))
		return;
	double blocked =
		evidence_rate(&evidence, blocked_without_idle(&evidence.run->metrics.time));
	double share = 1 - evidence_blocked(&evidence) / blocked;
	if (share > 0.1 && blocked > 0.1)
		terminal_print(file,
			       "  %.0f%% of the blocked time%s is in threads that hardly work.",
			       100 * share, result->points.len > 1 ? " in the last row" : "");
}

static void explain_marks(FILE *file, const struct marked_table *marked)
{
	if (marked->has_estimate)
		terminal_print(
			file,
			"  ~ marks an estimate, scaled up from samples or part of the window.");
}

void summary_print_counters(FILE *file, const struct result *result,
			    const struct point_list *points)
{
	g_autoptr(Table) table = table_new();
	struct marked_table to = { table };
	FOR_EACH(point, *points) {
		const struct metrics *metrics = &point->metrics;
		const struct thread_time *time = &metrics->time;
		to.point = point;
		table_start_threads_row(table, point);
		add_seconds(&to, "on CPU", "time.cpu", time->cpu);
		add_seconds(&to, "blocked", "time.blocked", blocked_without_idle(time));
		add_seconds(&to, "CPU wait", "time.runnable", time->runnable);
		add_seconds(&to, "idle", "time.idle", time->idle > 0 ? time->idle : NAN);
		add_counters(&to);
		add_bytes(&to, "memory", "peak_memory", metrics->peak_memory);
		add_bytes(&to, "disk read", "io.disk_read", metrics->io.disk_read);
		add_bytes(&to, "disk written", "io.disk_written", metrics->io.disk_written);
	}
	table_print_apart(table, file);
	print_helpers(file, result, to.point);
	explain_marks(file, &to);
}

static void print_generic_member(FILE *file, const struct model_field *field,
				 const struct point_list *points)
{
	g_autoptr(Table) table = table_new();
	struct marked_table to = { table };
	FOR_EACH(point, *points) {
		g_auto(Metrics) metrics = { 0 };
		metrics_add(&metrics, field, &point->metrics);
		to.point = point;
		table_start_threads_row(table, point);
		FOR_EACH(metric, metrics) {
			g_autofree char *heading = terminal_text_within(metric->title, 40);
			if (isfinite(metric_number(metric)))
				add_marked(&to, heading, metric->path,
					   format_in_unit(metric_number(metric), metric->unit));
		}
	}
	if (table_is_empty(table))
		return;
	fputc('\n', file);
	if (field->kind == FIELD_GROUP || field->kind == FIELD_MAP)
		terminal_print(file, "  %s:", field->title ?: field->name);
	table_print(table, file);
	explain_marks(file, &to);
}

void summary_print_generic(FILE *file, const struct point_list *points)
{
	FOR_EACH_FIELD(field, metrics_type()) {
		if (metric_is_generic(field))
			print_generic_member(file, field, points);
	}
}

static void add_latency(struct table *table, const struct latency_metrics *latency)
{
	if (!model_is_set(latency_metrics, latency))
		return;
	FOR_EACH_FIELD(field, latency_metrics_type())
		table_number(table, field->name, "%s",
			     format_seconds(*(double *)field_in(field, latency)).text);
}

void summary_print_latency(FILE *file, const struct point_list *points)
{
	g_autoptr(Table) table = table_new();
	FOR_EACH(point, *points) {
		const struct window_metrics *window = &point->metrics.window;
		if (!window_latency_is_shown(point))
			continue;
		table_start_threads_row(table, point);
		table_number(table, "windows", "%s", format_number(window->count).text);
		add_latency(table, &window->latency);
		table_number(table, "marker cost", "%s", format_seconds(window->marker_cost).text);
	}
	table_print_apart(table, file);
}

static int longest_first(const struct region_metrics *a, const struct region_metrics *b)
{
	return (b->seconds > a->seconds) - (b->seconds < a->seconds);
}

void summary_print_regions(FILE *file, const struct point *point)
{
	struct region_metrics_list regions = { 0 };
	FOR_EACH(region, point->metrics.regions)
		list_add(&regions, region);
	list_sort(&regions, longest_first);
	g_autofree char *heading =
		point->threads
			? g_strdup_printf("region at %s %d", point_option(point), point->threads)
			: g_strdup("region");
	g_autoptr(Table) table = table_new();
	for (unsigned i = 0; i < MIN(regions.len, MOST_REGIONS); i++) {
		const struct region_metrics *region = regions.items[i];
		g_autofree char *name = terminal_text_within(region->name, 28);
		table_start_row(table);
		table_words(table, heading, "%s", name);
		table_number(table, "calls", "%s", format_number(region->calls).text);
		table_number(table, "time", "%s", format_seconds(region->seconds).text);
		add_latency(table, &region->latency);
	}
	table_print_apart(table, file);
	if (regions.len > MOST_REGIONS)
		fprintf(file, "  and %u more regions\n", regions.len - MOST_REGIONS);
	list_release(&regions.any);
}

void summary_print_ranks(FILE *file, const struct point_list *points)
{
	g_autoptr(Table) table = table_new();
	FOR_EACH(point, *points) {
		const struct rank_imbalance *imbalance = &point->imbalance;
		if (!model_is_set(rank_imbalance, imbalance))
			continue;
		table_start_threads_row(table, point);
		table_number(table, "ranks", "%u", point->ranks.len);
		if (imbalance->slowest_rank >= 0)
			table_number(table, "slowest", "%d", imbalance->slowest_rank);
		table_number(table, "its time over the mean", "%s",
			     format_change(imbalance->seconds).text);
		table_number(table, "most CPU time over the mean", "%s",
			     format_change(imbalance->cpu).text);
	}
	table_print_apart(table, file);
}

static void add_rate(struct table *table, const char *heading, const char *mark, double rate)
{
	table_number(table, heading, "%s%s", isfinite(rate) ? mark : "",
		     format_in_unit(rate, UNIT_BYTES_PER_SECOND).text);
}

void summary_print_bandwidth(FILE *file, const struct point_list *points)
{
	g_autoptr(Table) table = table_new();
	const char *bias = NULL;
	FOR_EACH(point, *points) {
		const struct bandwidth_metrics *bandwidth = &point->metrics.bandwidth;
		if (!model_is_set(bandwidth_metrics, bandwidth))
			continue;
		const char *mark = metric_mark(point, "bandwidth.total");
		table_start_threads_row(table, point);
		add_rate(table, "bandwidth", mark, bandwidth->rates.total);
		add_rate(table, "read", mark, bandwidth->rates.read);
		add_rate(table, "write", mark, bandwidth->rates.write);
		if (isfinite(bandwidth->peak.share))
			table_number(table, "of peak", "%s",
				     format_share(bandwidth->peak.share).text);
		if (isfinite(bandwidth->idle.total))
			add_rate(table, "when idle", "", bandwidth->idle.total);
		if (bandwidth->source)
			table_words(table, "source", "%s",
				    bandwidth_source_kind_names()[bandwidth->source]);
		if (bandwidth->scope)
			table_words(table, "scope", "%s",
				    bandwidth_scope_names()[bandwidth->scope]);
		bias = bandwidth->bias;
	}
	table_print_apart(table, file);
	if (bias)
		terminal_print(file, "  Bandwidth: %s", bias);
}

static void print_shared_reason(FILE *file, const struct point *point, const struct reason *first)
{
	g_autoptr(GString) names = g_string_new(NULL);
	int count = 0;
	FOR_EACH(other, point->metrics.unavailable) {
		if (reason_is_listed(other) && g_str_equal(other->text, first->text) &&
		    ++count <= 2)
			g_string_append_printf(names, "%s%s", count > 1 ? ", " : "", other->name);
	}
	if (count > 2)
		g_string_append_printf(names, " and %d more", count - 2);
	terminal_print(file, "  No %s: %s.", names->str, first->text);
}

static const struct reason *unsupported(const struct point *point, const char *name)
{
	const struct reason *reason = map_find(&point->metrics.unavailable, name);
	return reason && reason->text && reason->code == REASON_UNSUPPORTED ? reason : NULL;
}

/* Every run in a virtual machine has these reasons, so they share one line. */
static void print_no_pmu(FILE *file, const struct point *point, GHashTable *told)
{
	const struct reason *cycles = unsupported(point, "cycles");
	const struct reason *bandwidth = unsupported(point, "bandwidth");
	if (!cycles || !bandwidth)
		return;
	g_hash_table_add(told, cycles->text);
	g_hash_table_add(told, bandwidth->text);
	terminal_print(file, "  No cycles or bandwidth: %s.", cycles->text);
}

void summary_print_unmeasured(FILE *file, const struct point *point)
{
	g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
	print_no_pmu(file, point, told);
	FOR_EACH(reason, point->metrics.unavailable) {
		if (reason_is_listed(reason) && g_hash_table_add(told, reason->text) &&
		    g_hash_table_size(told) <= MOST_REASONS)
			print_shared_reason(file, point, reason);
	}
}
