/* The source lines of a profile's rows, for Frame.sourceLine in page/profile.js. */
#include "flamegraph/json_text.h"
#include "flamegraph/tree_layout.h"
#include "report/html_data.h"

struct source_line {
	const char *file; /* interned, so that equal names are equal keys */
	uint64_t line;
};

/* Slot 2 * row is for the line of the row's caller, and the next for its own. */
struct line_weight {
	uint32_t slot, line;
	double weight;
};

struct row_lines {
	struct id_set lines, weights;
	struct line_weight *heaviest; /* of each slot */
};

static void weigh_line(struct row_lines *found, uint32_t slot, struct frame frame, double weight)
{
	if (!frame.file || !*frame.file || !(weight > 0))
		return;
	struct source_line line = { g_intern_string(frame.file), frame.line };
	struct line_weight key = { slot, id_set_intern(&found->lines, &line) };
	struct line_weight *sum = id_set_at(&found->weights, id_set_intern(&found->weights, &key));
	sum->weight += weight;
	if (sum->weight > found->heaviest[slot].weight)
		found->heaviest[slot] = *sum;
}

static void put_lines(FILE *out, const struct row_lines *found, size_t slots)
{
	fputs(",\"source_lines\":[", out);
	for (uint32_t i = 1; i <= found->lines.count; i++) {
		const struct source_line *line = id_set_at(&found->lines, i);
		fputs(i > 1 ? ",[" : "[", out);
		json_put_text(out, line->file);
		fprintf(out, ",%u]", (unsigned)line->line);
	}
	fputs("],\"row_lines\":", out);
	for (size_t slot = 0; slot < slots; slot++) {
		putc_unlocked(slot ? ',' : '[', out);
		json_put_number(out, found->heaviest[slot].line);
	}
	fputc(']', out);
}

void html_put_lines(FILE *out, const struct call_tree *tree, const uint32_t *rows)
{
	uint32_t last_row = 0;
	for (uint32_t i = 1; i < call_tree_node_count(tree); i++)
		last_row = MAX(last_row, rows[i]);
	size_t slots = 2 * ((size_t)last_row + 1);
	struct row_lines found = { ID_SET(struct source_line), ID_MAP(struct line_weight, weight),
				   g_new0(struct line_weight, slots) };
	g_autofree double *totals = tree_totals(tree, NULL);
	for (uint32_t i = 1; i < call_tree_node_count(tree); i++) {
		if (!rows[i])
			continue;
		struct call_node node = call_tree_node(tree, i);
		if (node.parent != CALL_TREE_ROOT)
			weigh_line(&found, 2 * rows[i], call_tree_node(tree, node.parent).frame,
				   totals[i]);
		weigh_line(&found, 2 * rows[i] + 1, node.frame, node.self);
	}
	if (found.lines.count)
		put_lines(out, &found, slots);
	id_set_clear(&found.lines);
	id_set_clear(&found.weights);
	g_free(found.heaviest);
}
