#include "report/summary_characterization.h"

#include "report/metrics.h"
#include "report/table.h"
#include "report/terminal.h"

/* The headings are shorter than the model's titles, so that the table fits a terminal. */
static const struct {
	const char *heading, *path;
} headlines[] = {
	{ "read", "bytes_read" },
	{ "written", "bytes_written" },
	{ "footprint", "footprint_bytes" },
	{ "shared", "shared_footprint_bytes" },
	{ "DRAM read", "dram_bytes_read" },
	{ "DRAM written", "dram_bytes_written" },
	{ "flops", "flops" },
	{ "flops/byte", "arithmetic_intensity" },
	{ "ILP", "ilp" },
	{ "ILP", "ilp_at_least" },
	{ "spatial locality", "spatial_locality" },
	{ "bits/branch", "branch_entropy.local" },
	{ "mispredicted", "misprediction_rate.local" },
	{ "communicated", "communication.bytes" },
};

static void add_headlines(struct table *table, const struct point *point)
{
	g_auto(Metrics) metrics = { 0 };
	metrics_add(&metrics, type_field(metrics_type(), "characterization"), &point->metrics);
	for (size_t i = 0; i < G_N_ELEMENTS(headlines); i++) {
		g_autofree char *path = g_strconcat("characterization.", headlines[i].path, NULL);
		const struct metric *metric = map_find(&metrics, path);
		if (metric && isfinite(metric_number(metric)))
			table_number(table, headlines[i].heading, "%s%s", metric_mark(point, path),
				     format_in_unit(metric_number(metric), metric->unit).text);
	}
}

static void add_mix(struct table *table, const struct exact_counts *counts)
{
	FOR_EACH_FIELD(field, instruction_mix_type()) {
		const struct operand_mix *kind = field_in(field, &counts->mix);
		double share = (kind->scalar + kind->vector) / counts->instructions;
		if (field_is_set(field, kind))
			table_number(table, field->name, "%s", format_share(share).text);
	}
}

static void print_false_sharing(FILE *file, const struct communication *communication)
{
	if (!communication->false_sharing.len)
		return;
	const struct text_list *names = &communication->false_sharing.items[0]->functions;
	g_autofree char *first = terminal_text_within(names->len ? names->items[0] : NULL, 40);
	g_autofree char *second = terminal_text_within(names->len > 1 ? names->items[1] : NULL, 40);
	bool one = g_str_equal(first, second);
	terminal_print(file, "  Falsely shared cache lines: %s, most of all by %s%s%s.",
		       format_number(communication->falsely_shared_lines).text, first,
		       one ? "" : " and ", one ? "" : second);
	const struct text_list *fields = &communication->false_sharing.items[0]->fields;
	for (unsigned i = 0; i < MIN(fields->len, 2); i++) {
		g_autofree char *field = terminal_text_within(fields->items[i], 70);
		terminal_print(file, "    %s", field);
	}
}

void summary_print_characterization(FILE *file, const struct point_list *points)
{
	g_autoptr(Table) mix = table_new();
	g_autoptr(Table) table = table_new();
	FOR_EACH(point, *points) {
		table_start_threads_row(mix, point);
		add_mix(mix, &point->metrics.characterization.code.counts);
		table_start_threads_row(table, point);
		add_headlines(table, point);
	}
	table_print_apart(mix, file);
	table_print_apart(table, file);
	const struct characterization *last =
		&points->items[points->len - 1]->metrics.characterization;
	if (model_is_set(burst_sampling, &last->sampling))
		terminal_print(file, "  ~ marks an estimate from samples, and >= a lower bound; "
				     "--exact avoids both.");
	print_false_sharing(file, &last->communication);
}
