#include "report/compare_text.h"

#include "analysis/comparison.h"
#include "base/format.h"
#include "report/metrics.h"
#include "report/table.h"
#include "report/terminal.h"

enum {
	MOST_DETAILED_ENTRIES = 3,
	MOST_ROWS = 5,
	MOST_FACTS = 12,
};

struct page {
	FILE *file;
	bool markdown;
};

G_GNUC_PRINTF(2, 3) static void paragraph(const struct page *page, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (!page->markdown) {
		terminal_print(page->file, "%s", text);
		return;
	}
	g_autofree char *escaped = markdown_text(text);
	fprintf(page->file, "%s\n\n", escaped);
}

static void print_table(const struct page *page, const struct table *table)
{
	(page->markdown ? table_print_markdown : table_print)(table, page->file);
	fputc('\n', page->file);
}

static char *label_of(const struct compared_point *entry)
{
	if (!entry->threads)
		return g_strdup(entry->name);
	return g_strdup_printf("%s %s %d", entry->name, point_option(entry->pair->point[1]),
			       entry->threads);
}

static void add_side(struct table *table, const struct compared_point *entry, const char *side,
		     double median)
{
	const char *unit = entry->unit;
	bool has_suffix = isfinite(median) && unit && !g_str_equal(unit, "s") &&
			  !g_str_equal(unit, "instructions");
	table_number(table, side, "%s%s%s", format_result(median, unit).text, has_suffix ? " " : "",
		     has_suffix ? unit : "");
}

static void print_verdicts(const struct page *page, const struct comparison *comparison)
{
	g_autoptr(Table) table = table_new();
	FOR_EACH(entry, comparison->points) {
		g_autofree char *label = label_of(entry);
		table_start_row(table);
		table_words(table, "", "%s", label);
		table_number(table, "runs", "%d/%d", entry->base.count, entry->changed.count);
		add_side(table, entry, "base", entry->base.median);
		add_side(table, entry, "new", entry->changed.median);
		table_number(table, "change", "%s", format_change(entry->change).text);
		if (entry->low < entry->high)
			table_number(table, "interval", "%s to %s", format_change(entry->low).text,
				     format_change(entry->high).text);
		else
			table_number(table, "interval", "-");
		table_words(table, "verdict", "%s", change_verdict_names()[entry->verdict]);
	}
	print_table(page, table);
}

static void print_reasons(const struct page *page, const struct comparison *comparison)
{
	g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH(entry, comparison->points) {
		const char *reason = entry->reason;
		g_autofree char *label = label_of(entry);
		if (reason && g_hash_table_add(told, (void *)reason))
			paragraph(page, "Cannot tell for %s: %s.", label, reason);
	}
}

static void print_counters(const struct page *page, const struct moved_counter_list *counters)
{
	g_autoptr(Table) table = table_new();
	for (unsigned i = 0; i < MIN(MOST_ROWS, counters->len); i++) {
		const struct moved_counter *counter = counters->items[i];
		const char *name = counter->name, *mark = counter->estimated ? MARK_ESTIMATE : "";
		table_start_row(table);
		table_words(table, counter->per_operation ? "counter, per operation" : "counter",
			    "%s", name);
		table_number(table, "base", "%s%s", mark, format_counter(counter->base, name).text);
		table_number(table, "new", "%s%s", mark,
			     format_counter(counter->changed, name).text);
		table_number(table, "change", "%s", format_change(counter->change).text);
	}
	print_table(page, table);
}

static void print_functions(const struct page *page, const struct moved_function_list *functions,
			    const char *whole, const char *heading)
{
	if (!functions->len)
		return;
	g_autoptr(Table) table = table_new();
	for (unsigned i = 0; i < MIN(MOST_ROWS, functions->len); i++) {
		const struct moved_function *function = functions->items[i];
		table_start_row(table);
		table_number(table, whole, "%s", format_change(function->share).text);
		table_function_calling(table, heading, &function->place, function->call);
	}
	print_table(page, table);
}

/* Regressions come first, since only a few entries get details. */
static void print_moves(const struct page *page, const struct comparison *comparison)
{
	int left = MOST_DETAILED_ENTRIES;
	for (enum change_verdict verdict = VERDICT_SLOWER; verdict <= VERDICT_SAME; verdict++) {
		FOR_EACH(entry, comparison->points) {
			const struct moved_counter_list *counters = &entry->counters;
			const struct moved_function_list *functions = &entry->moved.functions;
			if (entry->verdict != verdict ||
			    (!counters->len && !functions->len && !entry->waits.len) || left-- <= 0)
				continue;
			g_autofree char *label = label_of(entry);
			paragraph(page, "What moved in %s:", label);
			print_functions(page, functions, "of base's cost", "function");
			print_functions(page, &entry->waits, "of base's time", "waits in");
			if (counters->len)
				print_counters(page, counters);
		}
	}
}

static void add_fact(struct table *table, const char *side, const cJSON *value)
{
	g_autofree char *json = cJSON_PrintUnformatted(value);
	g_autofree char *text = terminal_text_within(cJSON_GetStringValue(value) ?: json ?: "null", 32);
	table_words(table, side, "%s", text);
}

static void print_environment(const struct page *page,
			      const struct differing_fact_list *differences)
{
	int count = (int)differences->len;
	if (!count)
		return;
	g_autoptr(Table) table = table_new();
	for (int i = 0; i < MIN(count, MOST_FACTS); i++) {
		const struct differing_fact *difference = differences->items[i];
		table_start_row(table);
		table_words(table, "what differs", "%s", difference->key);
		add_fact(table, "base", difference->base);
		add_fact(table, "new", difference->changed);
	}
	print_table(page, table);
	if (count > MOST_FACTS)
		paragraph(page, "%d more differences are in compare.json.", count - MOST_FACTS);
}

static const char *how_paired(const struct comparison *comparison)
{
	FOR_EACH(run, comparison->points.items[0]->pair->point[0]->runs) {
		if (run->block)
			return "The servers were started anew for each block of runs, and a block "
			       "counts as one run.";
	}
	return "The runs were shuffled and paired.";
}

static void print_method(const struct page *page, const struct comparison *comparison)
{
	if (comparison->points.items[0]->pair->result[0]->measure.kind == MEASURE_INSTRUCTIONS) {
		paragraph(page, "These are counts of instructions; the threshold is %g%%.",
			  100 * comparison->threshold);
		return;
	}
	paragraph(page, "%s with %.4g%% confidence; the threshold is %g%%. %s",
		  comparison->points.len > 1 ? "The intervals all hold together"
					     : "The interval holds",
		  100 * comparison->confidence, 100 * comparison->threshold,
		  comparison->paired ? how_paired(comparison)
				     : "The folders ran at different times, so a "
				       "change in the machine looks like one "
				       "in the program.");
}

static void print_adjustment(const struct page *page, const struct comparison *comparison)
{
	double most = 0;
	FOR_EACH(entry, comparison->points)
		most = fmax(most, entry->cpu_wait_removed);
	if (most >= 0.01)
		paragraph(page,
			  "The change leaves out the time that the program's one thread waited for "
			  "a CPU (%s), which other programs caused. The columns base and new "
			  "include it.",
			  format_share(most).text);
}

static void print_page(const struct page *page, const struct comparison *comparison)
{
	paragraph(page, "base: %s", comparison->base);
	paragraph(page, "new:  %s", comparison->changed);
	if (!page->markdown)
		fputc('\n', page->file);
	print_verdicts(page, comparison);
	print_moves(page, comparison);
	print_environment(page, &comparison->environment);
	print_reasons(page, comparison);
	print_method(page, comparison);
	print_adjustment(page, comparison);
	FOR_EACH(warning, comparison->warnings)
		paragraph(page, "Warning: %s", warning->text);
}

void compare_print_text(FILE *file, const void *comparison)
{
	print_page(&(struct page){ file, false }, comparison);
}

static const char *headline(const struct comparison *comparison)
{
	if (comparison->regression)
		return "Regression found";
	return comparison_is_complete(comparison) ? "No regression found"
						  : "Not everything could be compared";
}

void compare_print_markdown(FILE *file, const void *comparison)
{
	fprintf(file, "### %s\n\n", headline(comparison));
	print_page(&(struct page){ file, true }, comparison);
}
