#include "meters/locks/names.h"

#include "flamegraph/short_name.h"

enum {
	FUNCTION_WIDTH = 48,
	/* glibc's conditions and barriers have their futexes within this many bytes of their start.
	 */
	LARGEST_OBJECT = 48,
};

enum lock_kind object_shown_kind(const struct object *object)
{
	return object->kind || object->slept_on || !object->spun_on ? object->kind : LOCK_SPIN;
}

static bool find_variable(const struct object *object, struct data_name *name)
{
	if (object->variable.module)
		return data_name_at(object->variable, sizeof(uint32_t), DATA_LOCK, name);
	return object->frames && data_name_in_frames(object->frames, object->address,
						     sizeof(uint32_t), DATA_LOCK, name);
}

char *object_name(const struct object *object, struct places *places, uint32_t waiter, bool *named)
{
	struct data_name name;
	const struct runtime_lock *runtime_lock = object->runtime_lock;
	if (runtime_lock && !runtime_lock->is_named_by_caller) {
		*named = true;
		return g_strdup(runtime_lock->name);
	}
	*named = find_variable(object, &name);
	if (*named) {
		bool is_inside = (object->kind == LOCK_CONDITION || object->kind == LOCK_BARRIER) &&
				 strchr(name.text, '+') && name.offset < LARGEST_OBJECT;
		return g_strdup(is_inside ? name.variable : name.text);
	}
	uint32_t node = object->made_at ? places_allocating_node(places, object->made_at)
					: places_own_node(places, waiter);
	g_autofree char *function =
		short_name(places_frame(places, node).name ?: "unknown code", FUNCTION_WIDTH);
	if (runtime_lock)
		return g_strdup_printf("%s in %s", runtime_lock->name, function);
	enum lock_kind kind = object_shown_kind(object);
	return g_strdup_printf("%s %s in %s",
			       kind != LOCK_SPIN	     ? lock_kind_names()[kind]
			       : object_is_exclusive(object) ? "spin lock"
							     : "word",
			       object->made_at ? "allocated" : "first seen", function);
}
