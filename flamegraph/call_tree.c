#include "flamegraph/call_tree.h"
#include "flamegraph/tree_layout.h"

#include <string.h>

/* Makes room for one more item. An array is full whenever its count is a power of two. */
static void *with_room(void *items, uint32_t count, size_t item_size)
{
	return count & (count - 1) ? items : g_realloc_n(items, 2 * (size_t)count, item_size);
}

struct call_tree *call_tree_new(void)
{
	struct call_tree *tree = g_new0(struct call_tree, 1);
	tree->texts = g_new0(struct tree_text, 1);
	tree->frames = g_new0(struct tree_frame, 1);
	tree->nodes = g_new0(struct tree_node, 1);
	tree->first_children = g_new0(uint32_t, 1);
	tree->text_count = tree->frame_count = tree->node_count = tree->indexed_count = 1;
	tree->texts[0].bytes = "";
	id_table_init(&tree->text_ids);
	id_table_init(&tree->frame_ids);
	id_table_init(&tree->node_ids);
	tree->mappings = ID_SET(struct tree_mapping);
	tree->addresses = ID_SET(struct address_node);
	tree->weights = WEIGHTS_EMPTY;
	weights_cover(&tree->weights, 0);
	tree->storage = g_string_chunk_new(16384);
	return tree;
}

void call_tree_free(struct call_tree *tree)
{
	if (!tree)
		return;
	g_free(tree->texts);
	g_free(tree->frames);
	g_free(tree->nodes);
	g_free(tree->first_children);
	id_table_clear(&tree->text_ids);
	id_table_clear(&tree->frame_ids);
	id_table_clear(&tree->node_ids);
	id_set_clear(&tree->mappings);
	id_set_clear(&tree->addresses);
	weights_clear(&tree->weights);
	g_string_chunk_free(tree->storage);
	g_free(tree);
}

uint32_t tree_intern_text(struct call_tree *tree, const char *bytes, size_t length)
{
	if (!length)
		return 0;
	uint32_t hash = hash_bytes(bytes, length);
	struct id_slot *slot = id_table_first(&tree->text_ids, hash);
	for (; slot->id; slot = id_table_next(&tree->text_ids, slot)) {
		const struct tree_text *text = &tree->texts[slot->id];
		if (slot->hash == hash && text->length == length &&
		    memcmp(text->bytes, bytes, length) == 0)
			return slot->id;
	}
	tree->texts = with_room(tree->texts, tree->text_count, sizeof(*tree->texts));
	tree->texts[tree->text_count] =
		(struct tree_text){ g_string_chunk_insert_len(tree->storage, bytes, (gssize)length),
				    length };
	id_table_fill(&tree->text_ids, slot, hash, tree->text_count);
	return tree->text_count++;
}

uint32_t tree_intern_frame(struct call_tree *tree, struct tree_frame frame)
{
	uint32_t hash = hash_mix(hash_mix(0, (uint64_t)frame.file << 32 | frame.name),
				 (uint64_t)frame.kind << 32 | frame.line);
	struct id_slot *slot = id_table_first(&tree->frame_ids, hash);
	for (; slot->id; slot = id_table_next(&tree->frame_ids, slot))
		if (slot->hash == hash &&
		    memcmp(&tree->frames[slot->id], &frame, sizeof(frame)) == 0)
			return slot->id;
	tree->frames = with_room(tree->frames, tree->frame_count, sizeof(*tree->frames));
	tree->frames[tree->frame_count] = frame;
	id_table_fill(&tree->frame_ids, slot, hash, tree->frame_count);
	return tree->frame_count++;
}

uint32_t call_tree_frame(struct call_tree *tree, const struct frame *frame)
{
	const char *name = frame->name && *frame->name ? frame->name : "[unknown]";
	struct tree_frame stored = { .line = frame->line, .kind = frame->kind };
	stored.name = tree_intern_text(tree, name, strlen(name));
	if (frame->file)
		stored.file = tree_intern_text(tree, frame->file, strlen(frame->file));
	return tree_intern_frame(tree, stored);
}

uint32_t tree_append_node(struct call_tree *tree, uint32_t parent, uint32_t frame)
{
	uint32_t node = tree->node_count++;
	tree->nodes = with_room(tree->nodes, node, sizeof(*tree->nodes));
	tree->nodes[node] = (struct tree_node){ parent, frame, 0 };
	return node;
}

/*
 * The number of the indexed node with this parent and frame. If there is none, the next number is
 * indexed as that node. Most nodes are only children. They stay out of the table, where a look-up
 * misses the cache.
 */
static inline uint32_t find_or_index(struct call_tree *tree, uint32_t parent, uint32_t frame)
{
	uint32_t first = tree->first_children[parent], next = tree->indexed_count;
	if (!first) {
		tree->first_children[parent] = next;
	} else if (tree->nodes[first].frame == frame) {
		return first;
	} else {
		uint32_t hash = tree_child_hash(parent, frame);
		struct id_slot *slot = id_table_first(&tree->node_ids, hash);
		for (; slot->id; slot = id_table_next(&tree->node_ids, slot))
			if (slot->hash == hash && tree->nodes[slot->id].parent == parent &&
			    tree->nodes[slot->id].frame == frame)
				return slot->id;
		id_table_fill(&tree->node_ids, slot, hash, next);
	}
	return next;
}

static void count_as_indexed(struct call_tree *tree)
{
	tree->first_children =
		with_room(tree->first_children, tree->indexed_count, sizeof(*tree->first_children));
	tree->first_children[tree->indexed_count++] = 0;
}

static void index_appended(struct call_tree *tree)
{
	while (tree->indexed_count < tree->node_count) {
		const struct tree_node *node = &tree->nodes[tree->indexed_count];
		if (tree->node_count - tree->indexed_count > PREFETCH_DISTANCE)
			tree_prefetch_child(tree, node[PREFETCH_DISTANCE].parent,
					    node[PREFETCH_DISTANCE].frame);
		find_or_index(tree, node->parent, node->frame);
		count_as_indexed(tree);
	}
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t frame)
{
	if (G_UNLIKELY(tree->indexed_count < tree->node_count))
		index_appended(tree);
	uint32_t node = find_or_index(tree, parent, frame);
	if (node < tree->node_count)
		return node;
	count_as_indexed(tree);
	return tree_append_node(tree, parent, frame);
}

void call_tree_add(struct call_tree *tree, uint32_t node, double weight)
{
	if (!(weight > 0 && weight <= MAX_TOTAL_WEIGHT))
		return;
	/* No format can show a stack without frames. */
	if (node == CALL_TREE_ROOT)
		node = call_tree_child(tree, node, call_tree_frame(tree, &(struct frame){ 0 }));
	tree->nodes[node].self += weight;
	tree->total += weight;
}

double call_tree_total(const struct call_tree *tree)
{
	return tree->total;
}

uint32_t call_tree_node_count(const struct call_tree *tree)
{
	return tree->node_count;
}

struct call_node call_tree_node(const struct call_tree *tree, uint32_t node)
{
	const struct tree_node *stored = &tree->nodes[node];
	const struct tree_frame *frame = &tree->frames[stored->frame];
	const char *file = frame->file ? tree->texts[frame->file].bytes : NULL;
	return (struct call_node){
		stored->parent,
		{ tree_frame_name(tree, stored->frame), file, frame->line, frame->kind },
		stored->self,
	};
}

double *tree_totals(const struct call_tree *tree, const double *self)
{
	double *totals = g_new0(double, tree->node_count);
	for (uint32_t node = tree->node_count - 1; node; node--) {
		totals[node] += self ? self[node] : tree->nodes[node].self;
		totals[tree->nodes[node].parent] += totals[node];
	}
	return totals;
}

uint32_t *tree_depth_first(const struct call_tree *tree, uint32_t *sizes)
{
	for (uint32_t node = tree->node_count - 1; node; node--)
		sizes[tree->nodes[node].parent] += ++sizes[node];
	uint32_t *order = g_new0(uint32_t, tree->node_count);
	g_autofree uint32_t *next_place = g_new0(uint32_t, tree->node_count);
	for (uint32_t node = 1; node < tree->node_count; node++) {
		uint32_t *place = &next_place[tree->nodes[node].parent];
		order[*place] = node;
		next_place[node] = *place + 1;
		*place += sizes[node];
	}
	return order;
}
