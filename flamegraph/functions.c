#include "flamegraph/functions.h"

#include "flamegraph/tree_layout.h"

#include <string.h>

static struct function_cost *cost_at(GArray *costs, uint32_t index)
{
	return &g_array_index(costs, struct function_cost, index);
}

/* Adds a row for each function that has weight, and returns the row of each such frame. */
static uint32_t *list_functions(const struct call_tree *tree, const double *frame_totals,
				GArray *costs)
{
	g_autofree uint32_t *rows_after =
		g_new0(uint32_t, (size_t)tree->text_count * FRAME_KIND_COUNT);
	uint32_t *rows = g_new0(uint32_t, tree->frame_count);
	for (uint32_t i = 1; i < tree->frame_count; i++) {
		if (!frame_totals[i])
			continue;
		const struct tree_frame *frame = &tree->frames[i];
		enum frame_kind kind = function_kind(frame->kind);
		uint32_t *row_after = &rows_after[(size_t)frame->name * FRAME_KIND_COUNT + kind];
		if (!*row_after) {
			struct function_cost cost = { tree_frame_name(tree, i), kind };
			*row_after = g_array_append_val(costs, cost)->len;
		}
		rows[i] = *row_after - 1;
	}
	return rows;
}

/* Only the outermost call of a function in a stack adds to its total. */
static void add_totals(const struct call_tree *tree, const double *totals, const uint32_t *rows,
		       GArray *costs)
{
	g_autofree uint32_t *sizes = g_new0(uint32_t, tree->node_count);
	g_autofree uint32_t *order = tree_depth_first(tree, sizes);
	g_autofree uint32_t *inside_until = g_new0(uint32_t, costs->len);
	for (uint32_t place = 0; place < sizes[CALL_TREE_ROOT]; place++) {
		uint32_t node = order[place], row = rows[tree->nodes[node].frame];
		if (!totals[node] || place < inside_until[row])
			continue;
		cost_at(costs, row)->total += totals[node];
		inside_until[row] = place + sizes[node];
	}
}

static void rank_line(struct function_cost *cost, struct hot_line line)
{
	size_t at = HOT_LINE_COUNT - 1;
	if (line.self <= cost->lines[at].self)
		return;
	for (; at && cost->lines[at - 1].self < line.self; at--)
		cost->lines[at] = cost->lines[at - 1];
	cost->lines[at] = line;
}

/*
 * The inlined and the called copy of a line are two frames. Returns the first such of each frame.
 */
static uint32_t *find_first_copies(const struct call_tree *tree)
{
	g_autoptr(CallTree) lines = call_tree_new();
	g_autofree uint32_t *first_of_line = g_new0(uint32_t, tree->frame_count);
	uint32_t *firsts = g_new0(uint32_t, tree->frame_count);
	for (uint32_t i = 1; i < tree->frame_count; i++) {
		struct tree_frame frame = tree->frames[i];
		frame.kind = function_kind(frame.kind);
		uint32_t *first = &first_of_line[tree_intern_frame(lines, frame)];
		firsts[i] = *first = *first ?: i;
	}
	return firsts;
}

static void add_lines(const struct call_tree *tree, const double *frame_selves,
		      const double *frame_totals, const uint32_t *rows, GArray *costs)
{
	g_autofree double *busiest_call = g_new0(double, costs->len);
	for (uint32_t i = 1; i < tree->frame_count; i++) {
		const struct tree_frame *frame = &tree->frames[i];
		if (!frame_totals[i])
			continue;
		struct function_cost *cost = cost_at(costs, rows[i]);
		cost->self += frame_selves[i];
		if (!frame->file)
			continue;
		struct hot_line line = { tree->texts[frame->file].bytes, frame->line,
					 frame_selves[i] };
		rank_line(cost, line);
		if (cost->lines[0].self)
			line = cost->lines[0];
		else if (frame_totals[i] <= busiest_call[rows[i]])
			continue;
		busiest_call[rows[i]] = frame_totals[i];
		cost->file = line.file;
		cost->line = line.line;
	}
}

static int costlier_first(const void *left, const void *right)
{
	const struct function_cost *a = left, *b = right;
	if (a->self != b->self)
		return a->self > b->self ? -1 : 1;
	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	return strcmp(a->name, b->name);
}

GArray *tree_functions(const struct call_tree *tree, const double *self)
{
	g_autofree double *totals = tree_totals(tree, self);
	g_autofree double *frame_selves = g_new0(double, tree->frame_count);
	g_autofree double *frame_totals = g_new0(double, tree->frame_count);
	g_autofree uint32_t *firsts = find_first_copies(tree);
	for (uint32_t node = 1; node < tree->node_count; node++) {
		frame_selves[firsts[tree->nodes[node].frame]] +=
			self ? self[node] : tree->nodes[node].self;
		frame_totals[firsts[tree->nodes[node].frame]] += totals[node];
	}
	GArray *costs = g_array_new(FALSE, FALSE, sizeof(struct function_cost));
	g_autofree uint32_t *rows = list_functions(tree, frame_totals, costs);
	for (uint32_t i = 1; i < tree->frame_count; i++)
		rows[i] = rows[firsts[i]];
	add_totals(tree, totals, rows, costs);
	add_lines(tree, frame_selves, frame_totals, rows, costs);
	g_array_sort(costs, costlier_first);
	return costs;
}

GArray *call_tree_functions(const struct call_tree *tree)
{
	return tree_functions(tree, NULL);
}
