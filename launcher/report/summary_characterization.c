/* The headlines of a characterization. */
#include <math.h>

#include "base/format.h"
#include "report/summary_parts.h"
#include "report/terminal.h"

static const struct headline {
	const char *heading;
	const char *key;
	const char *member; /* of the object under that key */
	struct figure (*format)(double);
} headlines[] = {
	{ "read", "bytes_read", NULL, figure_bytes },
	{ "written", "bytes_written", NULL, figure_bytes },
	{ "footprint", "footprint_bytes", NULL, figure_bytes },
	{ "shared", "shared_footprint_bytes", NULL, figure_bytes },
	{ "DRAM read", "dram_bytes_read", NULL, figure_bytes },
	{ "DRAM written", "dram_bytes_written", NULL, figure_bytes },
	{ "flops", "flops", NULL, figure_number },
	{ "flops/byte", "arithmetic_intensity", NULL, figure_number },
	{ "ILP", "ilp", NULL, figure_number },
	{ "ILP", "ilp_at_least", NULL, figure_number },
	{ "spatial locality", "spatial_locality", NULL, figure_share },
	{ "bits/branch", "branch_entropy", "local", figure_number },
	{ "mispredicted", "misprediction_rate", "local", figure_share },
	{ "communicated", "communication", "bytes", figure_bytes },
};

static bool is_listed(const cJSON *found, const char *list, const char *key)
{
	const cJSON *name;
	cJSON_ArrayForEach(name, record_items(record_get(found, "sampling"), list)) {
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
		double value = row->member ? record_number(record_get(found, row->key), row->member)
					   : record_number(found, row->key);
		if (isfinite(value))
			table_figure(table, row->heading, "%s%s", mark_of(found, row->key),
				     row->format(value).text);
	}
}

static void add_mix(struct table *table, const cJSON *found)
{
	const cJSON *kind;
	cJSON_ArrayForEach(kind, record_members(found, "mix")) {
		double count = record_number(kind, "scalar") + record_number(kind, "vector");
		table_figure(table, kind->string, "%s",
			     figure_share(count / record_number(found, "instructions")).text);
	}
}

static void print_false_sharing(FILE *file, const cJSON *communication)
{
	const cJSON *worst = cJSON_GetArrayItem(record_items(communication, "false_sharing"), 0);
	if (!worst)
		return;
	const cJSON *functions = record_items(worst, "functions");
	g_autofree char *first =
		terminal_text_within(cJSON_GetStringValue(cJSON_GetArrayItem(functions, 0)), 40);
	g_autofree char *second =
		terminal_text_within(cJSON_GetStringValue(cJSON_GetArrayItem(functions, 1)), 40);
	bool one = g_str_equal(first, second);
	terminal_print(file, "  Falsely shared cache lines: %s, most of all by %s%s%s.",
		       figure_number(record_number(communication, "falsely_shared_lines")).text,
		       first, one ? "" : " and ", one ? "" : second);
}

void summary_print_characterization(FILE *file, const GPtrArray *points)
{
	g_autoptr(Table) mix = table_new();
	g_autoptr(Table) table = table_new();
	const cJSON *found = NULL;
	for (guint i = 0; i < points->len; i++) {
		found = record_get(points->pdata[i], "characterization");
		summary_start_row(mix, points->pdata[i]);
		add_mix(mix, found);
		summary_start_row(table, points->pdata[i]);
		add_headlines(table, found);
	}
	summary_print_table(file, mix);
	summary_print_table(file, table);
	if (record_members(found, "sampling"))
		terminal_print(file, "  ~ marks an estimate from samples, and >= a lower bound; "
				     "--exact takes none.");
	print_false_sharing(file, record_get(found, "communication"));
}
