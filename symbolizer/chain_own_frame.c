/* The own frame of one chain, by the rules for a call tree. */
#include "flamegraph/own_code.h"
#include "symbolizer.h"

const struct frame *symbolizer_own_frame(struct symbolizer *symbolizer, const location_t *locations,
					 size_t count)
{
	g_autoptr(CallTree) tree = call_tree_new();
	g_autoptr(GPtrArray) frames_by_node = g_ptr_array_new();
	g_ptr_array_add(frames_by_node, NULL);
	uint32_t node = CALL_TREE_ROOT, parent = 0;
	while (count-- > 0) {
		size_t depth;
		const struct frame *frames =
			symbolizer_resolve(symbolizer, locations[count], &depth);
		for (size_t i = 0; i < depth; i++) {
			node = call_tree_child(tree, node, call_tree_frame(tree, &frames[i]));
			g_ptr_array_add(frames_by_node, (void *)&frames[i]);
		}
		struct address_node address = { .parent = parent, .node = node };
		struct code_mapping mapping = symbolizer_address_of(locations[count], &address);
		address.mapping = call_tree_add_mapping(tree, &mapping);
		parent = call_tree_add_address(tree, address);
	}
	if (node != CALL_TREE_ROOT)
		call_tree_add(tree, node, 1);
	g_autofree struct own_frame *own = call_tree_own_frames(tree);
	return frames_by_node->pdata[own[node].node];
}
