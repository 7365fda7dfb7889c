/* Trees made from other trees. */
#include "flamegraph/breakdown.h"
#include "flamegraph/tree_layout.h"

static uint32_t copy_text(struct call_tree *into, const struct call_tree *from, uint32_t text,
			  uint32_t *copied)
{
	if (!copied[text])
		copied[text] =
			tree_intern_text(into, from->texts[text].bytes, from->texts[text].length);
	return copied[text];
}

/* The number that each frame of `from` has in `into`. */
static uint32_t *copy_frames(struct call_tree *into, const struct call_tree *from, bool lines)
{
	g_autofree uint32_t *texts = g_new0(uint32_t, from->text_count);
	uint32_t *frames = g_new0(uint32_t, from->frame_count);
	for (uint32_t i = 1; i < from->frame_count; i++) {
		struct tree_frame frame = from->frames[i];
		frame.name = copy_text(into, from, frame.name, texts);
		frame.file = lines ? copy_text(into, from, frame.file, texts) : 0;
		frame.line = lines ? frame.line : 0;
		frames[i] = tree_intern_frame(into, frame);
	}
	return frames;
}

uint32_t *tree_graft(struct call_tree *into, const struct call_tree *from, bool lines)
{
	bool was_empty = into->frame_count == 1;
	g_autofree uint32_t *frames = copy_frames(into, from, lines);
	uint32_t *nodes = g_new0(uint32_t, from->node_count);
	bool all_are_new = was_empty && into->frame_count == from->frame_count;
	for (uint32_t i = 1; i < from->node_count; i++) {
		const struct tree_node *node = &from->nodes[i], *later = node + PREFETCH_DISTANCE;
		if (!all_are_new && from->node_count - i > PREFETCH_DISTANCE && later->parent < i)
			tree_prefetch_child(into, nodes[later->parent], frames[later->frame]);
		nodes[i] = (all_are_new ? tree_append_node : call_tree_child)(
			into, nodes[node->parent], frames[node->frame]);
	}
	return nodes;
}

void call_tree_merge(struct call_tree *into, const struct call_tree *from)
{
	g_autofree uint32_t *nodes = tree_graft(into, from, true);
	for (uint32_t i = 1; i < from->node_count; i++)
		call_tree_add(into, nodes[i], from->nodes[i].self);
	tree_merge_breakdown(into, from, nodes);
}

struct call_tree *call_tree_reversed(const struct call_tree *tree)
{
	struct call_tree *reversed = call_tree_new();
	g_autofree uint32_t *frames = copy_frames(reversed, tree, true);
	for (uint32_t leaf = 1; leaf < tree->node_count; leaf++) {
		if (!tree->nodes[leaf].self)
			continue;
		uint32_t end = CALL_TREE_ROOT;
		for (uint32_t node = leaf; node; node = tree->nodes[node].parent)
			end = call_tree_child(reversed, end, frames[tree->nodes[node].frame]);
		call_tree_add(reversed, end, tree->nodes[leaf].self);
	}
	return reversed;
}

void call_tree_filter(struct call_tree *tree, name_test *test, void *data, bool keep)
{
	g_autofree bool *frame_passes = g_new0(bool, tree->frame_count);
	for (uint32_t i = 1; i < tree->frame_count; i++)
		frame_passes[i] = test(tree_frame_name(tree, i), data);

	g_autofree bool *stack_passes = g_new0(bool, tree->node_count);
	tree->total = 0;
	for (uint32_t i = 1; i < tree->node_count; i++) {
		struct tree_node *node = &tree->nodes[i];
		stack_passes[i] = stack_passes[node->parent] || frame_passes[node->frame];
		if (stack_passes[i] != keep)
			node->self = 0;
		tree->total += node->self;
	}

	struct id_set kept = WEIGHTS_EMPTY.items;
	struct weight weight;
	FOR_EACH_WEIGHT(weight, &tree->weights) {
		if (stack_passes[call_tree_address(tree, weight.key)->node] == keep)
			id_set_append(&kept, &weight);
	}
	id_set_clear(&tree->weights.items);
	tree->weights.items = kept;
}
