#include "meters/locks/places.h"

#include "flamegraph/library_code.h"
#include "flamegraph/own_code.h"

struct places {
	struct call_tree *tree;
	struct stack_namer *namer;
	struct own_frame *own;
};

struct places *places_new(const struct evidence *evidence)
{
	struct places *places = g_new(struct places, 1);
	places->tree = call_tree_new();
	struct stack_namer *namer = places->namer =
		stack_namer_new(evidence->objects.samples->stacks, places->tree);
	FOR_EACH_IN_SET(struct company, company, &evidence->companies)
		stack_namer_add(namer, company->stack, company->seconds);
	FOR_EACH_IN_SET(struct edge, edge, &evidence->edges) {
		stack_namer_add(namer, edge->waiter.stack, edge->slept + edge->spun + edge->calls);
		places_node(places, edge->by.stack);
		places_node(places, edge->source.stack);
	}
	FOR_EACH_IN_SET(struct object, object, &evidence->objects.items) {
		places_node(places, object->made_at);
		for (unsigned i = 0; i < object->writer_count; i++)
			stack_namer_add(namer, object->writers[i], 1e-6);
	}
	places->own = call_tree_own_frames(places->tree);
	return places;
}

void places_free(struct places *places)
{
	stack_namer_free(places->namer);
	call_tree_free(places->tree);
	g_free(places->own);
	g_free(places);
}

uint32_t places_node(struct places *places, uint32_t stack)
{
	return stack_namer_node(places->namer, stack);
}

uint32_t places_named_node(struct places *places, uint32_t stack)
{
	return call_tree_named_frame(places->tree, places->own, places_node(places, stack));
}

uint32_t places_own_node(struct places *places, uint32_t stack)
{
	return places_named_node(places, stack) ?: places->own[places_node(places, stack)].shown;
}

uint32_t places_allocating_node(struct places *places, uint32_t stack)
{
	uint32_t node = places_own_node(places, stack);
	while (node != CALL_TREE_ROOT && name_is_allocators(places_frame(places, node).name)) {
		uint32_t caller = places_caller(places, node);
		caller = call_tree_named_frame(places->tree, places->own, caller)
				 ?: places->own[caller].node;
		if (caller == CALL_TREE_ROOT)
			break;
		node = caller;
	}
	return node;
}

uint32_t places_caller(const struct places *places, uint32_t node)
{
	return call_tree_node(places->tree, node).parent;
}

struct frame places_frame(const struct places *places, uint32_t node)
{
	return node == CALL_TREE_ROOT ? (struct frame){ 0 }
				      : call_tree_node(places->tree, node).frame;
}

void place_set(struct code_place *place, struct frame frame)
{
	text_set(&place->name, frame.name);
	text_set(&place->file, frame.file);
	place->line = (int)frame.line;
}
