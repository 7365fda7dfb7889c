#include "meters/stacks.h"

#include "runtimes/folding.h"

/* A stack's number is that of its innermost node. */
struct node {
	location_t location;
	uint32_t caller;
	uint32_t truncated;
};

struct stacks {
	struct symbolizer *symbolizer;
	struct id_set nodes;
	bool folds;
};

struct named_location {
	location_t location;
	struct address_node address;	   /* without its parent and node */
	uint32_t first_frame, frame_count; /* in the namer's `frames` */
};

struct stack_namer {
	struct stacks *stacks;
	struct call_tree *tree;
	GArray *addresses;	 /* by stack: its address node in the tree, or 0 */
	struct id_set locations; /* of struct named_location */
	GArray *frames;		 /* their numbers in the tree */
	GArray *unnamed;	 /* stacks that wait for their callers to be named */
	GArray *folded;		 /* of struct folded_stack, by stack; NULL if nothing is folded */
};

static const struct node *node_at(const struct stacks *stacks, uint32_t stack)
{
	return id_set_at(&stacks->nodes, stack);
}

struct stacks *stacks_new(struct symbolizer *symbolizer)
{
	struct stacks *stacks = g_new(struct stacks, 1);
	*stacks = (struct stacks){ symbolizer, ID_SET(struct node) };
	id_set_append(&stacks->nodes, &(struct node){ .truncated = true }); /* STACK_TRUNCATED */
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	id_set_clear(&stacks->nodes);
	g_free(stacks);
}

uint32_t stacks_push(struct stacks *stacks, uint32_t caller, location_t location)
{
	struct node node = { location, caller, stacks_is_truncated(stacks, caller) };
	return id_set_intern(&stacks->nodes, &node);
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
	return stack != STACK_EMPTY && node_at(stacks, stack)->truncated;
}

GArray *stacks_locations(const struct stacks *stacks, uint32_t stack)
{
	GArray *locations = g_array_new(false, false, sizeof(location_t));
	for (; stack > STACK_TRUNCATED; stack = node_at(stacks, stack)->caller)
		g_array_append_val(locations, node_at(stacks, stack)->location);
	return locations;
}

void stacks_fold_dispatch(struct stacks *stacks)
{
	stacks->folds = true;
}

struct stack_namer *stack_namer_new(struct stacks *stacks, struct call_tree *tree)
{
	symbolizer_resolve_all(stacks->symbolizer);
	struct stack_namer *namer = g_new(struct stack_namer, 1);
	*namer = (struct stack_namer){ stacks,
				       tree,
				       g_array_new(false, true, sizeof(uint32_t)),
				       ID_MAP(struct named_location, address),
				       g_array_new(false, false, sizeof(uint32_t)),
				       g_array_new(false, false, sizeof(uint32_t)) };
	if (stacks->folds)
		namer->folded = g_array_new(false, true, sizeof(struct folded_stack));
	return namer;
}

void stack_namer_free(struct stack_namer *namer)
{
	g_array_unref(namer->addresses);
	id_set_clear(&namer->locations);
	g_array_unref(namer->frames);
	g_array_unref(namer->unnamed);
	g_clear_pointer(&namer->folded, g_array_unref);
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

static const struct named_location *name_location(struct stack_namer *namer, location_t location)
{
	uint32_t id = id_set_intern(&namer->locations, &(struct named_location){ location });
	struct named_location *named = id_set_at(&namer->locations, id);
	if (named->frame_count)
		return named;
	size_t count;
	const struct frame *frames =
		symbolizer_resolve(namer->stacks->symbolizer, location, &count);
	named->first_frame = namer->frames->len;
	named->frame_count = count;
	for (size_t i = 0; i < count; i++) {
		uint32_t frame = call_tree_frame(namer->tree, &frames[i]);
		g_array_append_val(namer->frames, frame);
	}
	struct code_mapping mapping = symbolizer_address_of(location, &named->address);
	named->address.mapping = call_tree_add_mapping(namer->tree, &mapping);
	return named;
}

static uint32_t node_of(const struct call_tree *tree, uint32_t address)
{
	return address ? call_tree_address(tree, address)->node : CALL_TREE_ROOT;
}

/* Puts the stack's innermost frame below the address node of its caller. */
static uint32_t add_address(struct stack_namer *namer, uint32_t stack, uint32_t parent)
{
	struct call_tree *tree = namer->tree;
	if (stack == STACK_TRUNCATED)
		return call_tree_add_address(
			tree, (struct address_node){
				      .node = row_node(tree, "[truncated]", FRAME_NATIVE) });
	const struct named_location *named =
		name_location(namer, node_at(namer->stacks, stack)->location);
	const uint32_t *frames = &g_array_index(namer->frames, uint32_t, named->first_frame);
	struct address_node address = named->address;
	address.parent = parent;
	address.node = node_of(tree, parent);
	for (uint32_t i = 0; i < named->frame_count; i++)
		address.node = call_tree_child(tree, address.node, frames[i]);
	return call_tree_add_address(tree, address);
}

static uint32_t push_shown(void *stacks, uint32_t caller, location_t location)
{
	return stacks_push(stacks, caller, location);
}

/* The stack to show for this one. */
static uint32_t fold_stack(struct stack_namer *namer, uint32_t stack)
{
	struct stacks *stacks = namer->stacks;
	if (stack >= namer->folded->len)
		g_array_set_size(namer->folded, stack + 1);
	struct folded_stack *folded = &g_array_index(namer->folded, struct folded_stack, 0);
	g_array_set_size(namer->unnamed, 0);
	for (; stack > STACK_TRUNCATED && !folded[stack].shown;
	     stack = node_at(stacks, stack)->caller)
		g_array_append_val(namer->unnamed, stack);
	struct folded_stack caller =
		stack > STACK_TRUNCATED ? folded[stack] : (struct folded_stack){ stack };
	for (guint i = namer->unnamed->len; i-- > 0;) {
		stack = g_array_index(namer->unnamed, uint32_t, i);
		caller = folded[stack] =
			fold_frame(caller, stacks->symbolizer, node_at(stacks, stack)->location,
				   push_shown, stacks);
	}
	return caller.shown;
}

/* The stack's address node, or 0 for STACK_EMPTY. */
static uint32_t name_stack(struct stack_namer *namer, uint32_t stack)
{
	if (namer->folded)
		stack = fold_stack(namer, stack);
	/* Callers have lower numbers. */
	if (stack >= namer->addresses->len)
		g_array_set_size(namer->addresses, stack + 1);
	uint32_t *addresses = &g_array_index(namer->addresses, uint32_t, 0);
	g_array_set_size(namer->unnamed, 0);
	for (; stack != STACK_EMPTY && !addresses[stack];
	     stack = node_at(namer->stacks, stack)->caller)
		g_array_append_val(namer->unnamed, stack);
	uint32_t address = addresses[stack];
	for (guint i = namer->unnamed->len; i-- > 0;) {
		stack = g_array_index(namer->unnamed, uint32_t, i);
		address = addresses[stack] = add_address(namer, stack, address);
	}
	return address;
}

uint32_t stack_namer_node(struct stack_namer *namer, uint32_t stack)
{
	return node_of(namer->tree, name_stack(namer, stack));
}

void stack_namer_add(struct stack_namer *namer, uint32_t stack, double weight)
{
	call_tree_add(namer->tree, stack_namer_node(namer, stack), weight);
}

void stack_namer_add_timed(struct stack_namer *namer, uint32_t stack, struct timed_weight weight)
{
	if (stack == STACK_EMPTY)
		stack_namer_add(namer, stack, weight.value);
	else
		call_tree_add_timed(namer->tree, name_stack(namer, stack), weight);
}
