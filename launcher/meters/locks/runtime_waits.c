#include "meters/locks/runtime_waits.h"

/* Whether one of the libraries' frames below the user's own code matches. */
static bool is_inside(const char *const *functions, struct places *places, uint32_t stack)
{
	uint32_t own = places_named_node(places, stack), node = places_node(places, stack);
	while (functions && node != own &&
	       !name_matches(places_frame(places, node).name, functions))
		node = places_caller(places, node);
	return functions && node != own;
}

/* The object keeps its kind: the evidence, not the name, must show that threads take turns. */
static void separate(struct objects *objects, struct doing *doing, const struct runtime_lock *lock)
{
	struct object object = *object_at(objects, doing->object);
	object.space = (uint64_t)doing->stack << 32;
	object.position = doing->object;
	object.runtime_lock = lock;
	object.variable.module = NULL;
	object.frames = NULL;
	object.made_at = STACK_EMPTY;
	doing->object = id_set_intern(&objects->items, &object);
}

static bool is_on_condition(const struct objects *objects, struct doing doing)
{
	return doing.object && object_at(objects, doing.object)->kind == LOCK_CONDITION &&
	       !object_at(objects, doing.object)->runtime_lock;
}

static const struct runtime_lock *examine(struct objects *objects, struct places *places,
					  struct doing *doing)
{
	for (const struct runtime *const *runtime = runtimes;
	     *runtime && is_on_condition(objects, *doing); runtime++) {
		const struct parking_lock *parking = &(*runtime)->parking;
		if (is_inside(parking->lock.functions, places, doing->stack) &&
		    !is_inside(parking->unless, places, doing->stack)) {
			separate(objects, doing, &parking->lock);
			return &parking->lock;
		}
	}
	return NULL;
}

static char *function_of(struct places *places, const struct edge *edge)
{
	return (char *)places_frame(places, places_named_node(places, edge->waiter.stack)).name;
}

static void separate_parking_locks(struct evidence *evidence, struct places *places)
{
	struct objects *objects = &evidence->objects;
	g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
	FOR_EACH_IN_SET(struct edge, edge, &evidence->edges) {
		const struct runtime_lock *lock = examine(objects, places, &edge->waiter);
		if (lock && function_of(places, edge))
			g_hash_table_insert(by_function, function_of(places, edge), (void *)lock);
		examine(objects, places, &edge->by);
		examine(objects, places, &edge->source);
	}
	/* An unlock is mostly inlined, so it is known only by the function that also waits. */
	FOR_EACH_IN_SET(struct edge, edge, &evidence->edges) {
		const struct runtime_lock *lock =
			g_hash_table_lookup(by_function, function_of(places, edge));
		if (lock && !(edge->slept > 0) && is_on_condition(objects, edge->waiter))
			separate(objects, &edge->waiter, lock);
	}
}

/* Whatever ran meanwhile holds nothing, and the collector's own functions wait for nothing. */
static void leave_to_collector(struct places *places, struct edge *edge)
{
	edge->by = edge->source = (struct doing){ 0 };
	edge->basis = BASIS_NONE;
	if (places_named_node(places, edge->waiter.stack) == CALL_TREE_ROOT)
		edge->waiter.stack = STACK_EMPTY;
}

/* Timed runs write no perf map, so its lock costs them nothing. */
static void drop_if_naming(struct places *places, struct edge *edge)
{
	for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
		if (is_inside((*runtime)->map_writers, places, edge->waiter.stack))
			edge->slept = edge->spun = edge->calls = 0;
	}
}

void runtime_waits_settle(struct evidence *evidence, struct places *places)
{
	struct objects *objects = &evidence->objects;
	FOR_EACH_IN_SET(struct edge, edge, &evidence->edges) {
		const struct runtime_lock *lock =
			edge->waiter.object ? object_at(objects, edge->waiter.object)->runtime_lock
					    : NULL;
		if (lock && lock->role == RUNTIME_COLLECTOR)
			leave_to_collector(places, edge);
		drop_if_naming(places, edge);
	}
	separate_parking_locks(evidence, places);
}
