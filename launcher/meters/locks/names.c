#include "meters/locks/names.h"

#include "flamegraph/short_name.h"

enum {
	FUNCTION_WIDTH = 48,
	/* glibc's conditions and barriers have their futexes within this many bytes of their start.
	 */
	LARGEST_OBJECT = 48,
	MOST_ELEMENTS_APART = 8,
};

static const double LEAST_SHARE_OF_HOT_ELEMENT = 0.25;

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

struct name_cost {
	double cost;
	unsigned elements;
};

static struct name_cost *cost_by_name(GHashTable *costs, const char *name)
{
	if (!g_hash_table_contains(costs, name))
		g_hash_table_insert(costs, g_strdup(name), g_new0(struct name_cost, 1));
	return g_hash_table_lookup(costs, name);
}

/* The name with a star for each index, and for the offset that stands in for them without DWARF. */
static char *array_name(const char *name)
{
	GString *text = g_string_new(NULL);
	while (*name) {
		size_t digits = strchr("[+", *name) ? strspn(name + 1, G_CSET_DIGITS) : 0;
		g_string_append_printf(text, "%c%s", *name, digits ? "*" : "");
		name += 1 + digits;
	}
	return g_string_free(text, false);
}

void labels_join_arrays(struct object_label *labels, uint32_t count)
{
	g_autoptr(GHashTable) arrays =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GHashTable) elements =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	for (struct object_label *label = labels; label < labels + count; label++) {
		if (!label->named)
			continue;
		g_autofree char *name = array_name(label->name);
		struct name_cost *array = cost_by_name(arrays, name),
				 *element = cost_by_name(elements, label->name);
		array->elements += !element->elements++;
		array->cost += label->cost;
		element->cost += label->cost;
	}
	for (struct object_label *label = labels; label < labels + count; label++) {
		if (!label->named)
			continue;
		g_autofree char *name = array_name(label->name);
		const struct name_cost *array = cost_by_name(arrays, name);
		if (array->elements > MOST_ELEMENTS_APART &&
		    cost_by_name(elements, label->name)->cost <
			    LEAST_SHARE_OF_HOT_ELEMENT * array->cost)
			text_set(&label->name, name);
	}
}
