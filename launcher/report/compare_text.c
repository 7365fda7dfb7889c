#include "report/compare_text.h"

#include <math.h>

#include "base/format.h"
#include "base/json.h"
#include "model/model.h"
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

static char *label_of(const cJSON *entry)
{
	if (!json_count(entry, "thread_cnt"))
		return g_strdup(json_text(entry, "name"));
	return g_strdup_printf("%s -t %d", json_text(entry, "name"),
			       json_count(entry, "thread_cnt"));
}

static void add_side(struct table *table, const cJSON *entry, const char *side)
{
	const char *unit = json_text(entry, "unit");
	bool has_suffix = unit && !g_str_equal(unit, "s") && !g_str_equal(unit, "instructions");
	double median = json_number(json_get(entry, side), "median");
	table_number(table, side, "%s%s%s", format_result(median, unit).text, has_suffix ? " " : "",
		     has_suffix ? unit : "");
}

static void print_verdicts(const struct page *page, const cJSON *comparison)
{
	g_autoptr(Table) table = table_new();
	const cJSON *entry;
	cJSON_ArrayForEach(entry, json_items(comparison, "comparisons")) {
		g_autofree char *label = label_of(entry);
		table_start_row(table);
		table_words(table, "", "%s", label);
		table_number(table, "runs", "%d/%d", json_count(json_get(entry, "base"), "count"),
			     json_count(json_get(entry, "new"), "count"));
		add_side(table, entry, "base");
		add_side(table, entry, "new");
		table_number(table, "change", "%s",
			     format_change(json_number(entry, "change")).text);
		if (json_number(entry, "low") < json_number(entry, "high"))
			table_number(table, "interval", "%s to %s",
				     format_change(json_number(entry, "low")).text,
				     format_change(json_number(entry, "high")).text);
		else
			table_number(table, "interval", "-");
		table_words(table, "verdict", "%s", json_text(entry, "verdict"));
	}
	print_table(page, table);
}

static void print_reasons(const struct page *page, const cJSON *comparison)
{
	g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
	const cJSON *entry;
	cJSON_ArrayForEach(entry, json_items(comparison, "comparisons")) {
		const char *reason = json_text(entry, "reason");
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
		const char *name = json_text(counter, "name");
		table_start_row(table);
		table_words(table,
			    json_flag(counter, "per_operation") ? "counter, per operation"
								: "counter",
			    "%s", name);
		static const char *const sides[] = { "base", "new" };
		for (size_t side = 0; side < G_N_ELEMENTS(sides); side++)
			table_number(table, sides[side], "%s",
				     format_counter(json_number(counter, sides[side]), name).text);
		table_number(table, "change", "%s",
			     format_change(json_number(counter, "change")).text);
	}
	print_table(page, table);
}

static void print_functions(const struct page *page, const cJSON *functions)
{
	g_autoptr(Table) table = table_new();
	for (int i = 0; i < MIN(MOST_ROWS, cJSON_GetArraySize(functions)); i++) {
		const cJSON *function = cJSON_GetArrayItem(functions, i);
		table_start_row(table);
		table_number(table, "of base's cost", "%s",
			     format_change(json_number(function, "share")).text);
		table_function(table, "function",
			       &(struct code_place){ (char *)json_text(function, "name"),
						     (char *)json_text(function, "file"),
						     json_count(function, "line") });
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
		cJSON_ArrayForEach(entry, json_items(comparison, "comparisons")) {
			const cJSON *counters = json_items(entry, "counters");
			const cJSON *functions = json_items(entry, "functions");
			if (!g_str_equal(json_text(entry, "verdict"), verdicts[i]) ||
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
	const cJSON *value = json_get(difference, side);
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
		table_words(table, "what differs", "%s", json_text(difference, "key"));
		add_fact(table, difference, "base");
		add_fact(table, difference, "new");
	}
	print_table(page, table);
	if (count > MOST_FACTS)
		paragraph(page, "%d more differences are in compare.json.", count - MOST_FACTS);
}

static void print_method(const struct page *page, const cJSON *comparison)
{
	const cJSON *entries = json_items(comparison, "comparisons");
	if (g_strcmp0(json_text(entries->child, "unit"), "instructions") == 0) {
		paragraph(page, "These are counts of instructions; the threshold is %g%%.",
			  100 * json_number(comparison, "threshold"));
		return;
	}
	paragraph(page, "%s with %.4g%% confidence; the threshold is %g%%. %s",
		  entries->child->next ? "The intervals all hold together" : "The interval holds",
		  100 * json_number(comparison, "confidence"),
		  100 * json_number(comparison, "threshold"),
		  json_flag(comparison, "paired") ? "The runs were shuffled and paired."
						  : "The folders ran at different times, so a "
						    "change in the machine looks like one "
						    "in the program.");
}

static void print_adjustment(const struct page *page, const cJSON *comparison)
{
	double most = 0;
	const cJSON *entry;
	cJSON_ArrayForEach(entry, json_items(comparison, "comparisons"))
		most = fmax(most, json_number(entry, "cpu_wait_removed"));
	if (most >= 0.01)
		paragraph(page,
			  "The change leaves out the time that the lone thread waited for a CPU "
			  "(%s), which is other programs' doing; base and new include it.",
			  format_share(most).text);
}

static void print_page(const struct page *page, const cJSON *comparison)
{
	paragraph(page, "base: %s", json_text(comparison, "base"));
	paragraph(page, "new:  %s", json_text(comparison, "new"));
	if (!page->markdown)
		fputc('\n', page->file);
	print_verdicts(page, comparison);
	print_moves(page, comparison);
	print_environment(page, json_items(comparison, "environment"));
	print_reasons(page, comparison);
	print_method(page, comparison);
	print_adjustment(page, comparison);
	const cJSON *warning;
	cJSON_ArrayForEach(warning, json_items(comparison, "warnings"))
		paragraph(page, "Warning: %s", warning->valuestring);
}

void compare_print_text(FILE *file, const void *comparison)
{
	print_page(&(struct page){ file, false }, comparison);
}

void compare_print_markdown(FILE *file, const void *comparison)
{
	fprintf(file, "### %s\n\n",
		json_flag(comparison, "regression") ? "Regression found" : "No regression found");
	print_page(&(struct page){ file, true }, comparison);
}
