#include "meters/stacks.h"

struct node {
	location_t location;
	uint32_t caller;
	uint32_t truncated;
};

struct stacks {
	struct symbolizer *symbolizer;
	GArray *nodes;
	uint32_t *table; /* open addressing, at most half full; 0 is free */
	size_t capacity;
};

struct stack_namer {
	const struct stacks *stacks;
	struct call_tree *tree;
	GHashTable *tree_nodes; /* by stack */
	GHashTable *frames;	/* by location: where in `numbers` its count and frames are */
	GArray *numbers;
	GArray *unnamed;
};

static const struct node *node_at(const struct stacks *stacks, uint32_t stack)
{
	return &g_array_index(stacks->nodes, struct node, stack);
}

struct stacks *stacks_new(struct symbolizer *symbolizer)
{
	const struct node roots[] = {
		[STACK_EMPTY] = { 0 }, [STACK_TRUNCATED] = { .truncated = true }
	};
	struct stacks *stacks = g_new(struct stacks, 1);
	*stacks = (struct stacks){ symbolizer, g_array_new(false, false, sizeof(struct node)),
				   .capacity = 1024 };
	stacks->table = g_new0(uint32_t, stacks->capacity);
	g_array_append_vals(stacks->nodes, roots, G_N_ELEMENTS(roots));
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	g_array_unref(stacks->nodes);
	g_free(stacks->table);
	g_free(stacks);
}

static uint32_t *find_place(const struct stacks *stacks, uint32_t caller, location_t location)
{
	size_t place = (location + caller * 0xc2b2ae3d27d4eb4fU) * 0x9e3779b97f4a7c15U >> 32;
	for (;; place++) {
		uint32_t *entry = &stacks->table[place & (stacks->capacity - 1)];
		const struct node *node = node_at(stacks, *entry);
		if (!*entry || (node->caller == caller && node->location == location))
			return entry;
	}
}

static void grow(struct stacks *stacks)
{
	g_free(stacks->table);
	stacks->capacity *= 2;
	stacks->table = g_new0(uint32_t, stacks->capacity);
	for (uint32_t stack = STACK_TRUNCATED + 1; stack < stacks->nodes->len; stack++) {
		const struct node *node = node_at(stacks, stack);
		*find_place(stacks, node->caller, node->location) = stack;
	}
}

uint32_t stacks_push(struct stacks *stacks, uint32_t caller, location_t location)
{
	uint32_t *entry = find_place(stacks, caller, location);
	if (*entry)
		return *entry;
	struct node node = { location, caller, node_at(stacks, caller)->truncated };
	uint32_t stack = *entry = stacks->nodes->len;
	g_array_append_val(stacks->nodes, node);
	if (stacks->nodes->len > stacks->capacity / 2)
		grow(stacks);
	return stack;
}

uint32_t stacks_from_chain(struct stacks *stacks, const struct chain *chain, enum unwind_end end)
{
	uint32_t stack = end == UNWIND_ROOT ? STACK_EMPTY : STACK_TRUNCATED;
	for (guint i = chain->locations->len; i-- > 0;)
		stack = stacks_push(stacks, stack, g_array_index(chain->locations, location_t, i));
	return stack;
}

bool stacks_is_truncated(const struct stacks *stacks, uint32_t stack)
{
	return node_at(stacks, stack)->truncated;
}

struct stack_namer *stack_namer_new(const struct stacks *stacks, struct call_tree *tree)
{
	struct stack_namer *namer = g_new(struct stack_namer, 1);
	*namer = (struct stack_namer){ stacks,
				       tree,
				       g_hash_table_new(NULL, NULL),
				       g_hash_table_new(NULL, NULL),
				       g_array_new(false, false, sizeof(uint32_t)),
				       g_array_new(false, false, sizeof(uint32_t)) };
	return namer;
}

void stack_namer_free(struct stack_namer *namer)
{
	g_hash_table_unref(namer->tree_nodes);
	g_hash_table_unref(namer->frames);
	g_array_unref(namer->numbers);
	g_array_unref(namer->unnamed);
	g_free(namer);
}

static uint32_t row_node(struct call_tree *tree, const char *name, enum frame_kind kind)
{
	uint32_t frame = call_tree_frame(tree, &(struct frame){ .name = name, .kind = kind });
	return call_tree_child(tree, CALL_TREE_ROOT, frame);
}

void call_tree_add_row(struct call_tree *tree, const char *name, enum frame_kind kind,
		       double weight)
{
	call_tree_add(tree, row_node(tree, name, kind), weight);
}

/* The count of the location's frames, followed by their numbers in the tree. */
static const uint32_t *frames_at(struct stack_namer *namer, location_t location)
{
	static const enum frame_kind kinds[] = { [SYMBOL_NATIVE] = FRAME_NATIVE,
						 [SYMBOL_INLINED] = FRAME_INLINED,
						 [SYMBOL_KERNEL] = FRAME_KERNEL,
						 [SYMBOL_JIT] = FRAME_JIT };
	void *start;
	if (!g_hash_table_lookup_extended(namer->frames, GSIZE_TO_POINTER(location), NULL,
					  &start)) {
		size_t count;
		const struct symbol *symbols =
			symbolizer_resolve(namer->stacks->symbolizer, location, &count);
		start = GUINT_TO_POINTER(namer->numbers->len);
		g_hash_table_insert(namer->frames, GSIZE_TO_POINTER(location), start);
		g_array_append_vals(namer->numbers, &(uint32_t){ count }, 1);
		for (const struct symbol *symbol = symbols; symbol < symbols + count; symbol++) {
			struct frame frame = { symbol->name, symbol->file, symbol->line,
					       kinds[symbol->kind] };
			g_array_append_vals(namer->numbers,
					    &(uint32_t){ call_tree_frame(namer->tree, &frame) }, 1);
		}
	}
	return &g_array_index(namer->numbers, uint32_t, GPOINTER_TO_UINT(start));
}

static bool find_tree_node(struct stack_namer *namer, uint32_t stack, uint32_t *tree_node)
{
	if (stack <= STACK_TRUNCATED)
		*tree_node = stack == STACK_EMPTY
				     ? CALL_TREE_ROOT
				     : row_node(namer->tree, "[truncated]", FRAME_NATIVE);
	else
		*tree_node = GPOINTER_TO_UINT(
			g_hash_table_lookup(namer->tree_nodes, GUINT_TO_POINTER(stack)));
	return stack <= STACK_TRUNCATED || *tree_node != CALL_TREE_ROOT;
}

void stack_namer_add(struct stack_namer *namer, uint32_t stack, double weight)
{
	uint32_t tree_node;
	g_array_set_size(namer->unnamed, 0);
	for (; !find_tree_node(namer, stack, &tree_node);
	     stack = node_at(namer->stacks, stack)->caller)
		g_array_append_val(namer->unnamed, stack);
	for (guint i = namer->unnamed->len; i-- > 0;) {
		stack = g_array_index(namer->unnamed, uint32_t, i);
		const uint32_t *frames = frames_at(namer, node_at(namer->stacks, stack)->location);
		for (uint32_t frame = 1; frame <= frames[0]; frame++)
			tree_node = call_tree_child(namer->tree, tree_node, frames[frame]);
		g_hash_table_insert(namer->tree_nodes, GUINT_TO_POINTER(stack),
				    GUINT_TO_POINTER(tree_node));
	}
	call_tree_add(namer->tree, tree_node, weight);
}

/* Both key and weight fit in a pointer, which saves two allocations for each entry. */
union packed_weight {
	void *pointer;
	double weight;
};
G_STATIC_ASSERT(sizeof(void *) == sizeof(double));

static guint hash_key(const void *key)
{
	return GPOINTER_TO_SIZE(key) * 0x9e3779b97f4a7c15U >> 32;
}

GHashTable *weights_new(void)
{
	return g_hash_table_new(hash_key, NULL);
}

void weights_add(GHashTable *weights, uint64_t key, double weight)
{
	union packed_weight sum = { g_hash_table_lookup(weights, GSIZE_TO_POINTER(key)) };
	sum.weight += weight;
	g_hash_table_insert(weights, GSIZE_TO_POINTER(key), sum.pointer);
}

bool weights_next(GHashTableIter *iterator, uint64_t *key, double *weight)
{
	void *stored_key;
	union packed_weight stored;
	if (!g_hash_table_iter_next(iterator, &stored_key, &stored.pointer))
		return false;
	*key = GPOINTER_TO_SIZE(stored_key);
	*weight = stored.weight;
	return true;
}
