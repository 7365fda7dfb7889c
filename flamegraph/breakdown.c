#include "flamegraph/breakdown.h"

#include <string.h>

#include "flamegraph/tree_layout.h"

uint32_t call_tree_add_mapping(struct call_tree *tree, const struct code_mapping *mapping)
{
	struct tree_mapping stored = {
		.path = tree_intern_text(tree, mapping->path, strlen(mapping->path)),
		.build_id = tree_intern_text(tree, mapping->build_id, strlen(mapping->build_id)),
		.start = mapping->start,
		.end = mapping->end,
		.file_offset = mapping->file_offset,
		.file_size = mapping->file_size,
		.modified_seconds = mapping->modified_seconds,
	};
	return id_set_intern(&tree->mappings, &stored);
}

struct code_mapping call_tree_mapping(const struct call_tree *tree, uint32_t mapping)
{
	const struct tree_mapping *stored = id_set_at(&tree->mappings, mapping);
	return (struct code_mapping){ tree->texts[stored->path].bytes,
				      tree->texts[stored->build_id].bytes,
				      stored->start,
				      stored->end,
				      stored->file_offset,
				      stored->file_size,
				      stored->modified_seconds };
}

uint32_t call_tree_add_address(struct call_tree *tree, struct address_node address)
{
	return id_set_append(&tree->addresses, &address);
}

const struct address_node *call_tree_address(const struct call_tree *tree, uint32_t address)
{
	return id_set_at(&tree->addresses, address);
}

const struct weights *call_tree_weights(const struct call_tree *tree)
{
	return &tree->weights;
}

void call_tree_add_timed(struct call_tree *tree, uint32_t address, struct timed_weight weight)
{
	if (!(weight.value <= MAX_TOTAL_WEIGHT))
		return;
	call_tree_add(tree, call_tree_address(tree, address)->node, weight.value);
	weight.seconds = MAX(weight.seconds, 0);
	weights_add_timed(&tree->weights, address, weight);
}

void tree_merge_breakdown(struct call_tree *into, const struct call_tree *from,
			  const uint32_t *nodes)
{
	g_autofree uint32_t *mappings = g_new0(uint32_t, from->mappings.count + 1);
	for (uint32_t i = 1; i <= from->mappings.count; i++) {
		struct code_mapping mapping = call_tree_mapping(from, i);
		mappings[i] = call_tree_add_mapping(into, &mapping);
	}

	/* The first tree of a sum has nothing to be looked up in, which spares the hashing. */
	bool is_first = !into->addresses.count;
	g_autofree uint32_t *addresses = g_new0(uint32_t, from->addresses.count + 1);
	for (uint32_t i = 1; i <= from->addresses.count; i++) {
		struct address_node address = *call_tree_address(from, i);
		address.parent = addresses[address.parent];
		address.node = nodes[address.node];
		address.mapping = mappings[address.mapping];
		addresses[i] =
			(is_first ? id_set_append : id_set_intern)(&into->addresses, &address);
	}

	struct weight weight;
	FOR_EACH_WEIGHT(weight, &from->weights)
		weights_add_timed(&into->weights, addresses[weight.key],
				  weights_timed(&from->weights, weight));
}
