#include "flamegraph/outline.h"

#include "flamegraph/printable.h"
#include "flamegraph/tree_layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A tree without lines, and weights by node. The last two are NULL without a comparison. */
struct weighed_tree {
	const struct call_tree *tree;
	struct call_tree *copy;
	uint32_t *copied_nodes; /* where each of the original's nodes is in `copy` */
	double *total, *self_before, *total_before;
};

/* Lists of children. 0 ends a list. */
struct tree_links {
	uint32_t first_child, next_sibling;
};

/* Puts the node at the head of its parent's list. */
static void tree_link(const struct call_tree *tree, struct tree_links *links, uint32_t node)
{
	struct tree_links *parent = &links[tree->nodes[node].parent];
	links[node].next_sibling = parent->first_child;
	parent->first_child = node;
}

/* The node after this one, depth first, or 0 at the end. Keeps `depth` up to date. */
static uint32_t tree_next(const struct call_tree *tree, const struct tree_links *links,
			  uint32_t node, uint32_t *depth)
{
	if (links[node].first_child) {
		++*depth;
		return links[node].first_child;
	}
	for (; node && !links[node].next_sibling; --*depth)
		node = tree->nodes[node].parent;
	return links[node].next_sibling;
}

static bool has_lines(const struct call_tree *tree)
{
	for (uint32_t i = 1; i < tree->frame_count; i++)
		if (tree->frames[i].file || tree->frames[i].line)
			return true;
	return false;
}

static struct weighed_tree weigh(const struct call_tree *tree,
				 const struct outline_request *request)
{
	const struct call_tree *before = request->before;
	struct weighed_tree weighed = { .tree = tree };
	if (before || has_lines(tree)) {
		weighed.tree = weighed.copy = call_tree_new();
		const uint32_t *nodes = weighed.copied_nodes =
			tree_graft(weighed.copy, tree, false);
		for (uint32_t i = 1; i < tree->node_count; i++)
			call_tree_add(weighed.copy, nodes[i], tree->nodes[i].self);
	}
	if (before) {
		g_autofree uint32_t *nodes = tree_graft(weighed.copy, before, false);
		weighed.self_before = g_new0(double, weighed.copy->node_count);
		for (uint32_t i = 1; i < before->node_count; i++)
			weighed.self_before[nodes[i]] +=
				before->nodes[i].self * request->before_scale;
		weighed.total_before = tree_totals(weighed.tree, weighed.self_before);
	}
	weighed.total = tree_totals(weighed.tree, NULL);
	return weighed;
}

static uint32_t count_heavy(const struct weighed_tree *weighed, double least)
{
	uint32_t count = 0;
	for (uint32_t node = 1; node < weighed->tree->node_count; node++)
		count += weighed->total[node] >= least;
	return count;
}

/* The weight that a node needs in order to be a row. */
static double find_least_total(const struct weighed_tree *weighed,
			       const struct outline_request *request)
{
	double low = fmax(request->least_total, DBL_TRUE_MIN), high = weighed->total[0];
	if (!request->most_rows || count_heavy(weighed, low) <= request->most_rows)
		return low;
	for (int step = 0; step < 16; step++) {
		double middle = sqrt(low) * sqrt(high);
		*(count_heavy(weighed, middle) > request->most_rows ? &low : &high) = middle;
	}
	return high;
}

static int by_name(const void *left, const void *right, void *data)
{
	const struct call_tree *tree = data;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	int order = strcmp(tree_frame_name(tree, a), tree_frame_name(tree, b));
	return order ? order : (int)tree->frames[a].kind - (int)tree->frames[b].kind;
}

/* Labels the frames that have a count, in the order of their names. Returns each frame's label. */
static uint32_t *add_labels(struct outline *outline, const struct call_tree *tree,
			    const uint32_t *counts)
{
	g_autofree uint32_t *frames = g_new(uint32_t, tree->frame_count);
	for (uint32_t frame = 1; frame < tree->frame_count; frame++)
		if (counts[frame])
			frames[outline->label_count++] = frame;
	qsort_r(frames, outline->label_count, sizeof(*frames), by_name, (void *)tree);

	uint32_t *labels = g_new0(uint32_t, tree->frame_count);
	outline->labels = g_new(struct outline_label, outline->label_count);
	for (uint32_t label = 0; label < outline->label_count; label++) {
		uint32_t frame = frames[label];
		labels[frame] = label;
		outline->labels[label] =
			(struct outline_label){ printable(tree_frame_name(tree, frame)),
						tree->frames[frame].kind };
	}
	return labels;
}

/*
 * Labels the frames of the nodes that are heavy enough, and links those nodes in the order of the
 * labels: one sort of the names orders every list of callees. Returns each frame's label.
 */
static uint32_t *link_by_name(struct outline *outline, const struct weighed_tree *weighed,
			      double least, struct tree_links *links)
{
	const struct call_tree *tree = weighed->tree;
	g_autofree uint32_t *counts = g_new0(uint32_t, tree->frame_count);
	for (uint32_t node = 1; node < tree->node_count; node++)
		counts[tree->nodes[node].frame] += weighed->total[node] >= least;
	uint32_t *labels = add_labels(outline, tree, counts);

	g_autofree uint32_t *places = g_new0(uint32_t, outline->label_count + 2);
	for (uint32_t frame = 1; frame < tree->frame_count; frame++)
		places[labels[frame] + 1] += counts[frame];
	for (uint32_t label = 0; label < outline->label_count; label++)
		places[label + 1] += places[label];
	uint32_t left = places[outline->label_count];
	g_autofree uint32_t *sorted = g_new0(uint32_t, left + 1);
	for (uint32_t node = 1; node < tree->node_count; node++)
		if (weighed->total[node] >= least)
			sorted[places[labels[tree->nodes[node].frame]]++] = node;
	while (left > 0)
		tree_link(tree, links, sorted[--left]);
	return labels;
}

static void add_rows(struct outline *outline, const struct weighed_tree *weighed,
		     const struct outline_request *request)
{
	const struct call_tree *tree = weighed->tree;
	double least = find_least_total(weighed, request);
	g_autofree struct tree_links *links = g_new0(struct tree_links, tree->node_count);
	g_autofree uint32_t *labels = link_by_name(outline, weighed, least, links);

	/* A threshold on weight cannot shorten a single chain of calls, so the row limit cuts it
	 * here. */
	uint32_t most = request->most_rows ? request->most_rows : UINT32_MAX;
	most = MIN(most, count_heavy(weighed, least));
	outline->rows = g_new(struct outline_row, most);
	uint32_t node = 0, depth = 0;
	while (outline->row_count < most && (node = tree_next(tree, links, node, &depth))) {
		outline->rows[outline->row_count++] = (struct outline_row){
			.label = labels[tree->nodes[node].frame],
			.depth = depth,
			.self = tree->nodes[node].self,
			.total = weighed->total[node],
			.self_before = request->before ? weighed->self_before[node] : 0,
			.total_before = request->before ? weighed->total_before[node] : 0,
		};
		outline->depth = MAX(outline->depth, depth);
		if (outline->node_rows)
			outline->node_rows[node] = outline->row_count;
	}
	outline->left_out = count_heavy(weighed, DBL_TRUE_MIN) - outline->row_count;
}

/* Turns the rows of the copy's nodes into those of the original's. */
static void renumber_nodes(struct outline *outline, const uint32_t *copied_nodes, uint32_t count)
{
	g_autofree uint32_t *of_copy = outline->node_rows;
	outline->node_rows = g_new(uint32_t, count);
	for (uint32_t node = 0; node < count; node++)
		outline->node_rows[node] = of_copy[copied_nodes[node]];
}

/* Sums by function the outermost frames that have no weight now, and keeps the heaviest. */
static void find_losses(struct outline *outline, const struct weighed_tree *weighed)
{
	const struct call_tree *tree = weighed->tree;
	g_autofree double *lost = g_new0(double, tree->frame_count);
	for (uint32_t node = 1; node < tree->node_count; node++) {
		uint32_t parent = tree->nodes[node].parent;
		if (weighed->total[node] || (parent && !weighed->total[parent]))
			continue;
		lost[tree->nodes[node].frame] += weighed->total_before[node];
		outline->vanished += weighed->total_before[node];
	}
	for (int place = 0; place < OUTLINE_LOSSES && outline->vanished; place++) {
		uint32_t heaviest = 0;
		for (uint32_t frame = 1; frame < tree->frame_count; frame++)
			heaviest = lost[frame] > lost[heaviest] ? frame : heaviest;
		if (!lost[heaviest])
			break;
		outline->losses[place] =
			(struct outline_loss){ printable(tree_frame_name(tree, heaviest)),
					       lost[heaviest] };
		lost[heaviest] = 0;
	}
}

struct outline *outline_new(const struct call_tree *tree, const struct outline_request *request)
{
	struct weighed_tree weighed = weigh(tree, request);
	struct outline *outline = g_new0(struct outline, 1);
	if (request->wants_node_rows)
		outline->node_rows = g_new0(uint32_t, weighed.tree->node_count);
	add_rows(outline, &weighed, request);
	if (request->wants_node_rows && weighed.copy)
		renumber_nodes(outline, weighed.copied_nodes, tree->node_count);
	outline->total = weighed.total[0];
	if (request->before) {
		outline->total_before = weighed.total_before[0];
		find_losses(outline, &weighed);
	}
	call_tree_free(weighed.copy);
	g_free(weighed.copied_nodes);
	g_free(weighed.total);
	g_free(weighed.self_before);
	g_free(weighed.total_before);
	return outline;
}

void outline_free(struct outline *outline)
{
	for (uint32_t i = 0; i < outline->label_count; i++)
		g_free(outline->labels[i].name);
	for (int i = 0; i < OUTLINE_LOSSES; i++)
		g_free(outline->losses[i].name);
	g_free(outline->labels);
	g_free(outline->rows);
	g_free(outline->node_rows);
	g_free(outline);
}
