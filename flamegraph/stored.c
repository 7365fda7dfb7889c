/*
 * The file is a header, the frames, the nodes, the breakdown, and the texts, each of which ends in
 * NUL. The breakdown is a header, the mappings, the address nodes, the threads and the weights.
 * Version 1 has no breakdown. Records are written as they lie in memory, but the nodes in
 * depth-first order. Any order can be read; in that one, a pass over a large tree stays in the
 * cache.
 */
#include "flamegraph/stored.h"

#include "flamegraph/breakdown.h"
#include "flamegraph/tree_layout.h"

#include <string.h>

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

G_STATIC_ASSERT(sizeof(struct tree_mapping) == 48 && sizeof(struct address_node) == 24 &&
		sizeof(struct profile_thread) == 40 && sizeof(struct weight) == 24);

#define MAGIC "shumai stacks 2\n"
#define MAGIC_1 "shumai stacks 1\n"

/* Far more than compilers inline. It keeps the check of a damaged file quick. */
enum {
	MOST_FRAMES_AT_ADDRESS = 4096
};

/* The counts leave out number 0, which is the same in every tree. */
struct header {
	char magic[sizeof(MAGIC) - 1];
	uint32_t frames, nodes, texts;
};

struct breakdown_header {
	uint32_t mappings, addresses, threads, weights, doublings;
};

/* Returns the number that each node has in the file. */
static uint32_t *write_nodes(const struct call_tree *tree, FILE *out)
{
	uint32_t *numbers = g_new0(uint32_t, tree->node_count);
	g_autofree uint32_t *order = tree_depth_first(tree, numbers);
	numbers[CALL_TREE_ROOT] = CALL_TREE_ROOT;
	for (uint32_t i = 1; i < tree->node_count; i++)
		numbers[order[i - 1]] = i;
	for (uint32_t i = 1; i < tree->node_count; i++) {
		struct tree_node node = tree->nodes[order[i - 1]];
		node.parent = numbers[node.parent];
		fwrite_unlocked(&node, sizeof(node), 1, out);
	}
	return numbers;
}

static void write_set(const struct id_set *set, FILE *out)
{
	if (set->count)
		fwrite(set->items, set->item_size, set->count, out);
}

static void write_breakdown(const struct call_tree *tree, const uint32_t *numbers, FILE *out)
{
	const struct weights *weights = &tree->weights;
	struct breakdown_header header = { tree->mappings.count, tree->addresses.count,
					   weights->threads.count, weights->items.count,
					   weights->doublings };
	fwrite(&header, sizeof(header), 1, out);
	write_set(&tree->mappings, out);
	for (uint32_t i = 1; i <= tree->addresses.count; i++) {
		struct address_node address = *call_tree_address(tree, i);
		address.node = numbers[address.node];
		fwrite_unlocked(&address, sizeof(address), 1, out);
	}
	write_set(&weights->threads, out);
	write_set(&weights->items, out);
}

void stored_tree_write(const struct call_tree *tree, FILE *out)
{
	struct header header = { .frames = tree->frame_count - 1,
				 .nodes = tree->node_count - 1,
				 .texts = tree->text_count - 1 };
	memcpy(header.magic, MAGIC, sizeof(header.magic));
	fwrite(&header, sizeof(header), 1, out);
	fwrite(tree->frames + 1, sizeof(*tree->frames), header.frames, out);
	g_autofree uint32_t *numbers = write_nodes(tree, out);
	write_breakdown(tree, numbers, out);
	for (uint32_t i = 1; i < tree->text_count; i++)
		fwrite(tree->texts[i].bytes, 1, tree->texts[i].length + 1, out);
}

/* A text or frame that does not get the next number is a repeat, which means damage. */
static bool read_texts(struct call_tree *tree, const char *at, const char *end, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		const char *nul = memchr(at, 0, end - at);
		if (!nul || tree_intern_text(tree, at, nul - at) != i + 1)
			return false;
		at = nul + 1;
	}
	return at == end;
}

static bool read_frames(struct call_tree *tree, const char *at, uint32_t count)
{
	struct tree_frame frame;
	for (uint32_t i = 0; i < count; i++, at += sizeof(frame)) {
		memcpy(&frame, at, sizeof(frame));
		if (!frame.name || frame.name >= tree->text_count ||
		    frame.file >= tree->text_count || frame.kind >= FRAME_KIND_COUNT ||
		    tree_intern_frame(tree, frame) != i + 1)
			return false;
	}
	return true;
}

static bool read_nodes(struct call_tree *tree, const char *at, uint32_t count)
{
	struct tree_node node;
	for (uint32_t i = 0; i < count; i++, at += sizeof(node)) {
		memcpy(&node, at, sizeof(node));
		if (node.parent > i || !node.frame || node.frame >= tree->frame_count ||
		    !(node.self >= 0 && tree->total + node.self <= MAX_TOTAL_WEIGHT))
			return false;
		call_tree_add(tree, tree_append_node(tree, node.parent, node.frame), node.self);
	}
	return true;
}

/* Moves `*at` past the items. False if they do not fit before `end`. */
static bool read_set(struct id_set *set, uint32_t count, const char **at, const char *end)
{
	if ((size_t)count * set->item_size > (size_t)(end - *at))
		return false;
	for (; count; count--, *at += set->item_size)
		id_set_append(set, *at);
	return true;
}

static bool read_breakdown(struct call_tree *tree, const char **at, const char *end)
{
	struct breakdown_header header;
	if ((size_t)(end - *at) < sizeof(header))
		return false;
	memcpy(&header, *at, sizeof(header));
	*at += sizeof(header);
	tree->weights.doublings = header.doublings;
	return header.doublings <= MOST_DOUBLINGS && header.threads <= MOST_THREADS &&
	       read_set(&tree->mappings, header.mappings, at, end) &&
	       read_set(&tree->addresses, header.addresses, at, end) &&
	       read_set(&tree->weights.threads, header.threads, at, end) &&
	       read_set(&tree->weights.items, header.weights, at, end);
}

static bool check_addresses(const struct call_tree *tree)
{
	for (uint32_t i = 1; i <= tree->mappings.count; i++) {
		const struct tree_mapping *mapping = id_set_at(&tree->mappings, i);
		if (mapping->path >= tree->text_count || mapping->build_id >= tree->text_count ||
		    mapping->start > mapping->end)
			return false;
	}
	for (uint32_t i = 1; i <= tree->addresses.count; i++) {
		const struct address_node *address = call_tree_address(tree, i);
		if (address->parent >= i || address->node >= tree->node_count ||
		    address->mapping > tree->mappings.count || address->is_call > 1)
			return false;
		uint32_t caller =
			address->parent ? call_tree_address(tree, address->parent)->node : 0;
		uint32_t node = address->node;
		for (int depth = 0; node > caller && depth < MOST_FRAMES_AT_ADDRESS; depth++)
			node = tree->nodes[node].parent;
		if (node != caller || address->node == caller)
			return false;
	}
	return true;
}

/* Also notes the last slice in use. */
static bool check_weights(struct call_tree *tree)
{
	struct weights *weights = &tree->weights;
	for (uint32_t i = 1; i <= weights->threads.count; i++) {
		const struct profile_thread *thread = weights_thread(weights, i);
		if (thread->name[sizeof(thread->name) - 1] ||
		    thread->process_name[sizeof(thread->process_name) - 1])
			return false;
	}
	const double rounding = 1 + 1e-6;
	g_autofree double *sums = g_new0(double, tree->node_count);
	struct weight weight;
	FOR_EACH_WEIGHT(weight, weights) {
		if (!weight.key || weight.key > tree->addresses.count || !(weight.value > 0) ||
		    weight.thread > weights->threads.count || weight.slice < 0 ||
		    weight.slice >= MOST_SLICES)
			return false;
		uint32_t node = call_tree_address(tree, weight.key)->node;
		sums[node] += weight.value;
		if (sums[node] > tree->nodes[node].self * rounding)
			return false;
		weights->last_slice = MAX(weights->last_slice, weight.slice);
	}
	return true;
}

static bool read_tree(struct call_tree *tree, const char *bytes, size_t size)
{
	struct header header;
	if (size < sizeof(header))
		return false;
	memcpy(&header, bytes, sizeof(header));
	size_t nodes = sizeof(header) + header.frames * sizeof(struct tree_frame);
	size_t nodes_end = nodes + header.nodes * sizeof(struct tree_node);
	bool is_version_1 = memcmp(header.magic, MAGIC_1, sizeof(header.magic)) == 0;
	if (nodes_end > size ||
	    (!is_version_1 && memcmp(header.magic, MAGIC, sizeof(header.magic)) != 0))
		return false;
	const char *at = bytes + nodes_end, *end = bytes + size;
	return (is_version_1 || read_breakdown(tree, &at, end)) &&
	       read_texts(tree, at, end, header.texts) &&
	       read_frames(tree, bytes + sizeof(header), header.frames) &&
	       read_nodes(tree, bytes + nodes, header.nodes) && check_addresses(tree) &&
	       check_weights(tree);
}

struct call_tree *stored_tree_parse(const void *bytes, size_t size, GError **error)
{
	g_autoptr(CallTree) tree = call_tree_new();
	if (read_tree(tree, bytes, size))
		return g_steal_pointer(&tree);
	g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
			    "not a stored profile, or damaged; copy it again or repeat the run");
	return NULL;
}
