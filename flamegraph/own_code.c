#include "flamegraph/own_code.h"

#include "flamegraph/breakdown.h"
#include "flamegraph/library_code.h"
#include "flamegraph/tree_layout.h"
#include "flamegraph/wrappers.h"

/* Marks the nodes in libraries' modules. Returns whether the C library is one of the modules. */
static bool mark_by_module(const struct call_tree *tree, bool *is_library)
{
	bool has_c_library = false;
	g_autofree bool *mappings = g_new0(bool, tree->mappings.count + 1);
	for (uint32_t i = 1; i <= tree->mappings.count; i++) {
		const char *path = call_tree_mapping(tree, i).path;
		mappings[i] = module_is_library(path);
		has_c_library |= module_is_c_library(path);
	}
	for (uint32_t i = 1; i <= tree->addresses.count; i++) {
		const struct address_node *address = call_tree_address(tree, i);
		if (!mappings[address->mapping])
			continue;
		uint32_t end = address->parent ? call_tree_address(tree, address->parent)->node : 0;
		for (uint32_t node = address->node; node > end; node = tree->nodes[node].parent)
			is_library[node] = true;
	}
	return has_c_library;
}

static bool *find_library_nodes(const struct call_tree *tree)
{
	bool *is_library = g_new0(bool, tree->node_count);
	bool has_c_library = mark_by_module(tree, is_library);
	enum {
		PENDING,
		OWN,
		LIBRARY
	};
	g_autofree uint8_t *frames = g_new0(uint8_t, tree->frame_count);
	for (uint32_t i = 1; i < tree->node_count; i++) {
		uint8_t *verdict = &frames[tree->nodes[i].frame];
		if (!is_library[i] && *verdict == PENDING) {
			struct frame frame = call_tree_node(tree, i).frame;
			*verdict = frame_is_library(&frame, !has_c_library) ? LIBRARY : OWN;
		}
		is_library[i] |= *verdict == LIBRARY;
	}
	return is_library;
}

struct own_frame *call_tree_own_frames(const struct call_tree *tree)
{
	g_autofree bool *is_library = find_library_nodes(tree);
	g_autofree bool *is_wrapper = tree_find_wrappers(tree, is_library);
	struct own_frame *frames = g_new0(struct own_frame, tree->node_count);
	for (uint32_t i = 1; i < tree->node_count; i++) {
		const struct tree_frame *frame = &tree->frames[tree->nodes[i].frame];
		struct own_frame *own = &frames[i];
		*own = frames[tree->nodes[i].parent];
		if (!is_library[i] && !(is_wrapper[frame->name] && own->node)) {
			*own = (struct own_frame){ .node = i, .shown = i };
		} else if (own->node) {
			own->call = own->call ?: i;
			own->library = own->library ?: is_library[i] ? i : 0;
		} else if (frame->kind != FRAME_KERNEL || !own->shown) {
			own->shown = i;
		}
	}
	return frames;
}

static bool is_stand_in(const char *name)
{
	return *name == '[' || strstr(name, "+0x");
}

uint32_t call_tree_named_frame(const struct call_tree *tree, const struct own_frame *own,
			       uint32_t node)
{
	node = own[node].node;
	while (node != CALL_TREE_ROOT && is_stand_in(call_tree_node(tree, node).frame.name))
		node = own[tree->nodes[node].parent].node;
	return node;
}

struct call_weight {
	uint32_t caller, callee; /* numbers of texts */
	double weight;
};

static uint32_t name_of(const struct call_tree *tree, uint32_t node)
{
	return tree->frames[tree->nodes[node].frame].name;
}

static void add_heaviest_calls(const struct call_tree *tree, const struct own_frame *frames,
			       GArray *costs)
{
	struct id_set calls = ID_MAP(struct call_weight, weight);
	g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
	for (guint i = costs->len; i-- > 0;) {
		struct function_cost *cost = &g_array_index(costs, struct function_cost, i);
		g_hash_table_insert(by_name, (void *)cost->name, cost);
	}
	for (uint32_t i = 1; i < tree->node_count; i++) {
		if (!frames[i].call || !tree->nodes[i].self)
			continue;
		struct call_weight key = { name_of(tree, frames[i].node),
					   name_of(tree, frames[i].call) };
		struct call_weight *call = id_set_at(&calls, id_set_intern(&calls, &key));
		call->weight += tree->nodes[i].self;
		struct function_cost *cost =
			g_hash_table_lookup(by_name, tree->texts[key.caller].bytes);
		if (cost && call->weight > cost->in_call) {
			cost->call = tree->texts[key.callee].bytes;
			cost->in_call = call->weight;
		}
	}
	id_set_clear(&calls);
}

GArray *call_tree_own_functions(const struct call_tree *tree)
{
	g_autofree struct own_frame *frames = call_tree_own_frames(tree);
	g_autofree double *self = g_new0(double, tree->node_count);
	for (uint32_t i = 1; i < tree->node_count; i++)
		self[frames[i].shown] += tree->nodes[i].self;
	GArray *costs = tree_functions(tree, self);
	add_heaviest_calls(tree, frames, costs);
	return costs;
}
