#include "report/function_places.h"

/* The innermost frame of the function on a node's stack. */
struct owner {
	uint32_t node; /* 0 if there is none */
	bool is_self;  /* only inlined frames lie between the two */
};

static struct annotated_cost cost_of(double weight, bool is_self)
{
	return (struct annotated_cost){ is_self ? weight : 0, weight };
}

/* Returns each node's owner. */
static struct owner *add_lines(struct function_places *places, const char *function,
			       struct annotated_term term)
{
	struct owner *owners = g_new0(struct owner, call_tree_node_count(term.tree));
	for (uint32_t i = 1; i < call_tree_node_count(term.tree); i++) {
		struct call_node node = call_tree_node(term.tree, i);
		owners[i] = owners[node.parent];
		owners[i].is_self &= node.frame.kind == FRAME_INLINED;
		if (g_str_equal(node.frame.name, function))
			owners[i] = (struct owner){ i, true };
		if (!owners[i].node || !node.self)
			continue;
		struct frame frame = call_tree_node(term.tree, owners[i].node).frame;
		struct function_place line = { { frame.file, "" },
					       frame.line,
					       cost_of(node.self * term.factor,
						       owners[i].is_self) };
		annotated_cost_add(&places->cost, line.cost);
		if (frame.file && frame.line)
			g_array_append_val(places->lines, line);
	}
	return owners;
}

static void add_addresses(struct function_places *places, const struct owner *owners,
			  struct annotated_term term)
{
	struct weight weight;
	FOR_EACH_WEIGHT(weight, call_tree_weights(term.tree)) {
		const struct address_node *at = call_tree_address(term.tree, (uint32_t)weight.key);
		struct owner owner = owners[at->node];
		if (!owner.node || !weight.value)
			continue;
		/* The outermost machine frame that has this owner is the one that holds it. */
		while (at->parent &&
		       owners[call_tree_address(term.tree, at->parent)->node].node == owner.node)
			at = call_tree_address(term.tree, at->parent);
		if (!at->mapping || !at->address)
			continue;
		struct function_place place = {
			call_tree_mapping(term.tree, at->mapping), at->address,
			cost_of(weight.value * term.factor, owner.is_self)
		};
		g_array_append_val(places->addresses, place);
	}
}

static int order_of(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int by_file(const struct function_place *a, const struct function_place *b)
{
	return strcmp(a->file.path, b->file.path)
		       ?: strcmp(a->file.build_id, b->file.build_id)
				  ?: order_of(a->file.modified_seconds, b->file.modified_seconds);
}

static int by_file_and_position(const void *left, const void *right)
{
	const struct function_place *a = left, *b = right;
	return by_file(a, b) ?: order_of(a->position, b->position);
}

bool function_places_share_file(const struct function_place *a, const struct function_place *b)
{
	return by_file(a, b) == 0;
}

static void sort_and_merge(GArray *array)
{
	g_array_sort(array, by_file_and_position);
	struct function_place *places = (struct function_place *)array->data;
	guint kept = 0;
	for (guint i = 0; i < array->len; i++) {
		if (kept && by_file_and_position(&places[kept - 1], &places[i]) == 0)
			annotated_cost_add(&places[kept - 1].cost, places[i].cost);
		else
			places[kept++] = places[i];
	}
	g_array_set_size(array, kept);
}

struct function_places function_places_find(const char *function,
					    const struct annotated_term *terms, size_t term_count)
{
	struct function_places places = {
		.lines = g_array_new(false, false, sizeof(struct function_place)),
		.addresses = g_array_new(false, false, sizeof(struct function_place)),
	};
	for (size_t i = 0; i < term_count; i++) {
		g_autofree struct owner *owners = add_lines(&places, function, terms[i]);
		add_addresses(&places, owners, terms[i]);
	}
	sort_and_merge(places.lines);
	sort_and_merge(places.addresses);
	return places;
}

void function_places_clear(struct function_places *places)
{
	g_array_unref(places->lines);
	g_array_unref(places->addresses);
}

void annotated_difference(struct annotated_term terms[2], const struct call_tree *after,
			  const struct call_tree *before, double baseline_scale)
{
	double total = call_tree_total(before);
	terms[0] = (struct annotated_term){ after, 1 / (total * baseline_scale) };
	terms[1] = (struct annotated_term){ before, -1 / total };
}
