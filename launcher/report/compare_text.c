#include "report/compare_text.h"

#include <math.h>

#include "base/format.h"
#include "report/table.h"
#include "report/terminal.h"
#include "base/json.h"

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

static char *label_of(const cJSON *entry)
{
	if (!record_count(entry, "thread_cnt"))
		return g_strdup(record_text(entry, "name"));
	return g_strdup_printf("%s -t %d", record_text(entry, "name"),
			       record_count(entry, "thread_cnt"));
}

static void add_side(struct table *table, const cJSON *entry, const char *side)
{
	const char *unit = record_text(entry, "unit");
	bool has_suffix = unit && !g_str_equal(unit, "s") && !g_str_equal(unit, "instructions");
	double median = record_number(record_get(entry, side), "median");
	table_figure(table, side, "%s%s%s", figure_result(median, unit).text, has_suffix ? " " : "",
		     has_suffix ? unit : "");
}

static void print_verdicts(const struct page *page, const cJSON *comparison)
{
	g_autoptr(Table) table = table_new();
	const cJSON *entry;
	cJSON_ArrayForEach(entry, record_items(comparison, "comparisons")) {
		g_autofree char *label = label_of(entry);
		table_start_row(table);
		table_words(table, "", "%s", label);
		table_figure(table, "runs", "%d/%d",
			     record_count(record_get(entry, "base"), "count"),
			     record_count(record_get(entry, "new"), "count"));
		add_side(table, entry, "base");
		add_side(table, entry, "new");
		table_figure(table, "change", "%s",
			     figure_change(record_number(entry, "change")).text);
		if (record_number(entry, "low") < record_number(entry, "high"))
			table_figure(table, "interval", "%s to %s",
				     figure_change(record_number(entry, "low")).text,
				     figure_change(record_number(entry, "high")).text);
		else
			table_figure(table, "interval", "-");
		table_words(table, "verdict", "%s", record_text(entry, "verdict"));
	}
	print_table(page, table);
}

static void print_reasons(const struct page *page, const cJSON *comparison)
{
	g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
	const cJSON *entry;
	cJSON_ArrayForEach(entry, record_items(comparison, "comparisons")) {
		const char *reason = record_text(entry, "reason");
		g_autofree char *label = label_of(entry);
		if (reason && g_hash_table_add(told, (void *)reason))
			paragraph(page, "Cannot tell for %s: %s.", label, reason);
	}
}

static void print_counters(const struct page *page, const cJSON *counters)
{
	g_autoptr(Table) table = table_new();
	for (int i = 0; i < MIN(MOST_ROWS, cJSON_GetArraySize(counters)); i++) {
		const cJSON *counter = cJSON_GetArrayItem(counters, i);
		const char *name = record_text(counter, "name");
		table_start_row(table);
		table_words(table,
			    record_flag(counter, "per_operation") ? "counter, per operation"
								  : "counter",
			    "%s", name);
		static const char *const sides[] = { "base", "new" };
		for (size_t side = 0; side < G_N_ELEMENTS(sides); side++)
			table_figure(
				table, sides[side], "%s",
				figure_counter(record_number(counter, sides[side]), name).text);
		table_figure(table, "change", "%s",
			     figure_change(record_number(counter, "change")).text);
	}
	print_table(page, table);
}

static void print_functions(const struct page *page, const cJSON *functions)
{
	g_autoptr(Table) table = table_new();
	for (int i = 0; i < MIN(MOST_ROWS, cJSON_GetArraySize(functions)); i++) {
		const cJSON *function = cJSON_GetArrayItem(functions, i);
		table_start_row(table);
		table_figure(table, "of base's cost", "%s",
			     figure_change(record_number(function, "share")).text);
		table_function(table, "function", function);
	}
	print_table(page, table);
}

/* Regressions come first, since only a few entries get details. */
static void print_moves(const struct page *page, const cJSON *comparison)
{
	int left = MOST_DETAILED_ENTRIES;
	static const char *const verdicts[] = { "slower", "faster", "cannot tell",
						"no difference" };
	for (size_t i = 0; i < G_N_ELEMENTS(verdicts); i++) {
		const cJSON *entry;
		cJSON_ArrayForEach(entry, record_items(comparison, "comparisons")) {
			const cJSON *counters = record_items(entry, "counters");
			const cJSON *functions = record_items(entry, "functions");
			if (!g_str_equal(record_text(entry, "verdict"), verdicts[i]) ||
			    (!counters->child && !functions->child) || left-- <= 0)
				continue;
			g_autofree char *label = label_of(entry);
			paragraph(page, "What moved in %s:", label);
			if (functions->child)
				print_functions(page, functions);
			if (counters->child)
				print_counters(page, counters);
		}
	}
}

static void add_fact(struct table *table, const cJSON *difference, const char *side)
{
	const cJSON *value = record_get(difference, side);
	g_autofree char *json = cJSON_IsString(value) ? NULL : cJSON_PrintUnformatted(value);
	g_autofree char *text = terminal_text_within(json ? json : value->valuestring, 32);
	table_words(table, side, "%s", text);
}

static void print_environment(const struct page *page, const cJSON *differences)
{
	int count = cJSON_GetArraySize(differences);
	if (!count)
		return;
	g_autoptr(Table) table = table_new();
	for (int i = 0; i < MIN(count, MOST_FACTS); i++) {
		const cJSON *difference = cJSON_GetArrayItem(differences, i);
		table_start_row(table);
		table_words(table, "what differs", "%s", record_text(difference, "key"));
		add_fact(table, difference, "base");
		add_fact(table, difference, "new");
	}
	print_table(page, table);
	if (count > MOST_FACTS)
		paragraph(page, "%d more differences are in compare.json.", count - MOST_FACTS);
}

static void print_method(const struct page *page, const cJSON *comparison)
{
	const cJSON *entries = record_items(comparison, "comparisons");
	if (g_strcmp0(record_text(entries->child, "unit"), "instructions") == 0) {
		paragraph(page, "These are counts of instructions; the threshold is %g%%.",
			  100 * record_number(comparison, "threshold"));
		return;
	}
	paragraph(page, "%s with %.4g%% confidence; the threshold is %g%%. %s",
		  entries->child->next ? "The intervals all hold together" : "The interval holds",
		  100 * record_number(comparison, "confidence"),
		  100 * record_number(comparison, "threshold"),
		  record_flag(comparison, "paired") ? "The runs were shuffled and paired."
						    : "The folders ran at different times, so a "
						      "change in the machine looks like one "
						      "in the program.");
}

static void print_adjustment(const struct page *page, const cJSON *comparison)
{
	double most = 0;
	const cJSON *entry;
	cJSON_ArrayForEach(entry, record_items(comparison, "comparisons"))
		most = fmax(most, record_number(entry, "cpu_wait_removed"));
	if (most >= 0.01)
		paragraph(page,
			  "The change leaves out the time that the lone thread waited for a CPU "
			  "(%s), which is other programs' doing; base and new include it.",
			  figure_share(most).text);
}

static void print_page(const struct page *page, const cJSON *comparison)
{
	paragraph(page, "base: %s", record_text(comparison, "base"));
	paragraph(page, "new:  %s", record_text(comparison, "new"));
	if (!page->markdown)
		fputc('\n', page->file);
	print_verdicts(page, comparison);
	print_moves(page, comparison);
	print_environment(page, record_items(comparison, "environment"));
	print_reasons(page, comparison);
	print_method(page, comparison);
	print_adjustment(page, comparison);
	const cJSON *warning;
	cJSON_ArrayForEach(warning, record_items(comparison, "warnings"))
		paragraph(page, "Warning: %s", warning->valuestring);
}

void compare_print_text(FILE *file, const void *comparison)
{
	print_page(&(struct page){ file, false }, comparison);
}

void compare_print_markdown(FILE *file, const void *comparison)
{
	fprintf(file, "### %s\n\n",
		record_flag(comparison, "regression") ? "Regression found" : "No regression found");
	print_page(&(struct page){ file, true }, comparison);
}
