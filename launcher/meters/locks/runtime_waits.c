#include "meters/locks/runtime_waits.h"

/* The frames that tell are those of libraries, below the user's own code. */
static bool waits_for(const struct parking_lock *parking, struct places *places, uint32_t stack)
{
	uint32_t own = places_named_node(places, stack);
	bool found = false;
	for (uint32_t node = places_node(places, stack); node != own;
	     node = places_caller(places, node)) {
		const char *function = places_frame(places, node).name;
		if (name_matches(function, parking->unless))
			return false;
		found |= name_matches(function, parking->lock.functions);
	}
	return found;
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
		if (parking->lock.name && waits_for(parking, places, doing->stack)) {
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

void runtime_waits_settle(struct evidence *evidence, struct places *places)
{
	struct objects *objects = &evidence->objects;
	FOR_EACH_IN_SET(struct edge, edge, &evidence->edges) {
		const struct runtime_lock *lock =
			edge->waiter.object ? object_at(objects, edge->waiter.object)->runtime_lock
					    : NULL;
		if (lock && lock->role == RUNTIME_COLLECTOR)
			leave_to_collector(places, edge);
	}
	separate_parking_locks(evidence, places);
}
