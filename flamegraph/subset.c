#include "flamegraph/subset.h"

#include <math.h>

#include "flamegraph/pools.h"
#include "flamegraph/tree_layout.h"

/* Remainders below this share of a weight are rounding errors. */
static const double ROUNDING = 1e-9;

/* The number that a node or an address node has in the new tree, below one of its roots. */
struct copy {
	uint32_t root, original;
	uint32_t copy;
};

struct copier {
	const struct call_tree *from;
	struct call_tree *into;
	struct id_set nodes, addresses; /* of struct copy */
	GArray *path;			/* originals that wait for their parents to be copied */
};

static uint32_t find_copy(struct id_set *copies, uint32_t root, uint32_t original)
{
	uint32_t id = id_set_find(copies, &(struct copy){ root, original });
	return id ? ((struct copy *)id_set_at(copies, id))->copy : 0;
}

static uint32_t pop(GArray *path)
{
	uint32_t last = g_array_index(path, uint32_t, path->len - 1);
	g_array_set_size(path, path->len - 1);
	return last;
}

/* `root` is an address node of the new tree, or 0. */
static uint32_t copy_node(struct copier *copier, uint32_t root, uint32_t node)
{
	guint waiting = copier->path->len;
	uint32_t copy = 0;
	for (; node && !(copy = find_copy(&copier->nodes, root, node));
	     node = copier->from->nodes[node].parent)
		g_array_append_val(copier->path, node);
	if (!copy && root)
		copy = call_tree_address(copier->into, root)->node;
	while (copier->path->len > waiting) {
		node = pop(copier->path);
		struct frame frame = call_tree_node(copier->from, node).frame;
		copy = call_tree_child(copier->into, copy, call_tree_frame(copier->into, &frame));
		id_set_intern(&copier->nodes, &(struct copy){ root, node, copy });
	}
	return copy;
}

static uint32_t copy_address(struct copier *copier, uint32_t root, uint32_t address)
{
	uint32_t copy = 0;
	for (; address && !(copy = find_copy(&copier->addresses, root, address));
	     address = call_tree_address(copier->from, address)->parent)
		g_array_append_val(copier->path, address);
	copy = copy ?: root;
	while (copier->path->len) {
		address = pop(copier->path);
		struct address_node frame = *call_tree_address(copier->from, address);
		frame.parent = copy;
		frame.node = copy_node(copier, root, frame.node);
		if (frame.mapping) {
			struct code_mapping mapping =
				call_tree_mapping(copier->from, frame.mapping);
			frame.mapping = call_tree_add_mapping(copier->into, &mapping);
		}
		copy = call_tree_add_address(copier->into, frame);
		id_set_intern(&copier->addresses, &(struct copy){ root, address, copy });
	}
	return copy;
}

static uint32_t add_root(struct call_tree *tree, const char *name)
{
	uint32_t frame = call_tree_frame(tree, &(struct frame){ name });
	struct address_node root = { .node = call_tree_child(tree, CALL_TREE_ROOT, frame) };
	return id_set_intern(&tree->addresses, &root);
}

struct thread_fate {
	bool is_kept;
	uint32_t root;
};

static struct thread_fate *decide_threads(const struct copier *copier, const struct subset *subset)
{
	const struct weights *weights = &copier->from->weights;
	g_autofree struct pool_name *pools = weights_pool_names(weights);
	struct thread_fate *fates = g_new0(struct thread_fate, weights->threads.count + 1);
	for (uint32_t i = 1; i <= weights->threads.count; i++) {
		const struct profile_thread *thread = weights_thread(weights, i);
		fates[i].is_kept = !subset->keeps || subset->keeps(thread, subset->data);
		if (fates[i].is_kept && subset->root)
			fates[i].root = add_root(copier->into, subset->root == ROOT_THREAD
								       ? pools[i].text
								       : thread->process_name);
	}
	return fates;
}

static void copy_weights(struct copier *copier, const struct subset *subset)
{
	const struct weights *weights = &copier->from->weights;
	g_autofree struct thread_fate *fates = decide_threads(copier, subset);
	double length = weights_slice_seconds(weights);
	struct weight weight;
	FOR_EACH_WEIGHT(weight, weights) {
		struct thread_fate fate = fates[weight.thread];
		double share = fmin(weight.slice + 1, subset->to / length) -
			       fmax(weight.slice, subset->from / length);
		if (!fate.is_kept || share < ROUNDING)
			continue;
		weight.value *= share;
		call_tree_add_timed(copier->into, copy_address(copier, fate.root, weight.key),
				    weights_timed(weights, weight));
	}
}

struct call_tree *call_tree_subset(const struct call_tree *tree, const struct subset *subset)
{
	g_autoptr(GArray) path = g_array_new(false, false, sizeof(uint32_t));
	struct copier copier = { tree, call_tree_new(), ID_MAP(struct copy, copy),
				 ID_MAP(struct copy, copy), path };
	copy_weights(&copier, subset);
	g_autofree double *unplaced = subset->with_unplaced ? call_tree_unplaced(tree) : NULL;
	for (uint32_t node = 1; unplaced && node < tree->node_count; node++) {
		if (unplaced[node] > 0)
			call_tree_add(copier.into, copy_node(&copier, 0, node), unplaced[node]);
	}
	id_set_clear(&copier.nodes);
	id_set_clear(&copier.addresses);
	return copier.into;
}

double *call_tree_unplaced(const struct call_tree *tree)
{
	double *weights = g_new0(double, tree->node_count);
	struct weight weight;
	FOR_EACH_WEIGHT(weight, &tree->weights) {
		if (weight.thread)
			weights[call_tree_address(tree, weight.key)->node] += weight.value;
	}
	for (uint32_t node = 0; node < tree->node_count; node++) {
		double self = tree->nodes[node].self, rest = self - weights[node];
		weights[node] = rest > self * ROUNDING ? rest : 0;
	}
	return weights;
}

double call_tree_unplaced_total(const struct call_tree *tree)
{
	g_autofree double *weights = call_tree_unplaced(tree);
	double total = 0;
	for (uint32_t node = 0; node < tree->node_count; node++)
		total += weights[node];
	return total;
}
