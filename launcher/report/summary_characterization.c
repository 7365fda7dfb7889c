/* The headlines of a characterization. */
#include <math.h>

#include "base/format.h"
#include "report/summary_parts.h"
#include "report/terminal.h"

static const struct headline {
	const char *heading;
	const char *key;
	const char *member; /* of the object under that key */
	struct formatted (*format)(double);
} headlines[] = {
	{ "read", "bytes_read", NULL, format_bytes },
	{ "written", "bytes_written", NULL, format_bytes },
	{ "footprint", "footprint_bytes", NULL, format_bytes },
	{ "shared", "shared_footprint_bytes", NULL, format_bytes },
	{ "DRAM read", "dram_bytes_read", NULL, format_bytes },
	{ "DRAM written", "dram_bytes_written", NULL, format_bytes },
	{ "flops", "flops", NULL, format_number },
	{ "flops/byte", "arithmetic_intensity", NULL, format_number },
	{ "ILP", "ilp", NULL, format_number },
	{ "ILP", "ilp_at_least", NULL, format_number },
	{ "spatial locality", "spatial_locality", NULL, format_share },
	{ "bits/branch", "branch_entropy", "local", format_number },
	{ "mispredicted", "misprediction_rate", "local", format_share },
	{ "communicated", "communication", "bytes", format_bytes },
};

static bool is_listed(const cJSON *found, const char *list, const char *key)
{
	const cJSON *name;
	cJSON_ArrayForEach(name, json_items(json_get(found, "sampling"), list)) {
		if (g_strcmp0(cJSON_GetStringValue(name), key) == 0)
			return true;
	}
	return false;
}

static const char *mark_of(const cJSON *found, const char *key)
{
	if (is_listed(found, "lower_bounds", key))
		return ">=";
	return is_listed(found, "estimates", key) ? "~" : "";
}

static void add_headlines(struct table *table, const cJSON *found)
{
	for (size_t i = 0; i < G_N_ELEMENTS(headlines); i++) {
		const struct headline *row = &headlines[i];
		double value = row->member ? json_number(json_get(found, row->key), row->member)
					   : json_number(found, row->key);
		if (isfinite(value))
			table_number(table, row->heading, "%s%s", mark_of(found, row->key),
				     row->format(value).text);
	}
}

static void add_mix(struct table *table, const cJSON *found)
{
	const cJSON *kind;
	cJSON_ArrayForEach(kind, json_members(found, "mix")) {
		double count = json_number(kind, "scalar") + json_number(kind, "vector");
		table_number(table, kind->string, "%s",
			     format_share(count / json_number(found, "instructions")).text);
	}
}

static void print_false_sharing(FILE *file, const cJSON *communication)
{
	const cJSON *worst = cJSON_GetArrayItem(json_items(communication, "false_sharing"), 0);
	if (!worst)
		return;
	const cJSON *functions = json_items(worst, "functions");
	g_autofree char *first =
		terminal_text_within(cJSON_GetStringValue(cJSON_GetArrayItem(functions, 0)), 40);
	g_autofree char *second =
		terminal_text_within(cJSON_GetStringValue(cJSON_GetArrayItem(functions, 1)), 40);
	bool one = g_str_equal(first, second);
	terminal_print(file, "  Falsely shared cache lines: %s, most of all by %s%s%s.",
		       format_number(json_number(communication, "falsely_shared_lines")).text,
		       first, one ? "" : " and ", one ? "" : second);
}

void summary_print_characterization(FILE *file, const GPtrArray *points)
{
	g_autoptr(Table) mix = table_new();
	g_autoptr(Table) table = table_new();
	const cJSON *found = NULL;
	for (guint i = 0; i < points->len; i++) {
		found = json_get(points->pdata[i], "characterization");
		summary_start_row(mix, points->pdata[i]);
		add_mix(mix, found);
		summary_start_row(table, points->pdata[i]);
		add_headlines(table, found);
	}
	summary_print_table(file, mix);
	summary_print_table(file, table);
	if (json_members(found, "sampling"))
		terminal_print(file, "  ~ marks an estimate from samples, and >= a lower bound; "
				     "--exact takes none.");
	print_false_sharing(file, json_get(found, "communication"));
}
