#include "model/sharing.h"

enum {
	MOST_OBJECTS = 16,
	MOST_FIELDS = 16,
	MOST_PLACES = 8,
};

void shared_fields_add(struct text_list *fields, const char *field)
{
	FOR_EACH(known, *fields) {
		if (g_strcmp0(known, field) == 0)
			return;
	}
	if (fields->len < MOST_FIELDS)
		texts_add(fields, field);
}

static int largest_place_first(const struct sharing_place *a, const struct sharing_place *b)
{
	return (a->share < b->share) - (a->share > b->share);
}

static struct sharing_place *find_place(struct shared_object *object,
					const struct sharing_place *place)
{
	FOR_EACH(known, object->places) {
		if (known->line == place->line && !g_strcmp0(known->function, place->function) &&
		    !g_strcmp0(known->file, place->file))
			return known;
	}
	struct sharing_place *added = model_append(sharing_place, &object->places);
	text_set(&added->function, place->function);
	text_set(&added->file, place->file);
	added->line = place->line;
	added->share = 0;
	return added;
}

void shared_object_add_place(struct shared_object *object, const struct sharing_place *place)
{
	struct sharing_place *known = find_place(object, place);
	known->writes |= place->writes;
	known->share += place->share;
	list_sort(&object->places, largest_place_first);
}

static bool has_only_address(const struct shared_object *object)
{
	return object->object && g_str_has_prefix(object->object, "0x") && object->places.len;
}

static bool are_same(const struct shared_object *a, const struct shared_object *b)
{
	if (has_only_address(a) && has_only_address(b))
		return !g_strcmp0(a->places.items[0]->function, b->places.items[0]->function);
	return !g_strcmp0(a->object, b->object);
}

static void merge(struct shared_object *into, const struct shared_object *from,
		  enum sharing_origin origin)
{
	into->share += from->share;
	into->samples += from->samples;
	into->certain |= from->certain;
	into->threads = MAX(into->threads, from->threads);
	into->lines = origin == SHARING_OF_ONE_RUN ? into->lines + from->lines
						   : MAX(into->lines, from->lines);
	FOR_EACH(field, from->fields)
		shared_fields_add(&into->fields, field);
	FOR_EACH(place, from->places)
		shared_object_add_place(into, place);
}

void shared_objects_add(struct shared_object_list *objects, const struct shared_object *object,
			enum sharing_origin origin)
{
	FOR_EACH(known, *objects) {
		if (known->kind == object->kind && are_same(known, object)) {
			merge(known, object, origin);
			return;
		}
	}
	list_add(objects, model_copy(shared_object, object));
}

static int largest_object_first(const struct shared_object *a, const struct shared_object *b)
{
	return (a->share < b->share) - (a->share > b->share);
}

void shared_objects_finish(struct shared_object_list *objects, double least_share)
{
	list_sort(objects, largest_object_first);
	unsigned kept = 0;
	while (kept < MIN(objects->len, MOST_OBJECTS) && objects->items[kept]->share >= least_share)
		kept++;
	model_truncate(shared_object, objects, kept);
	FOR_EACH(object, *objects)
		model_truncate(sharing_place, &object->places, MOST_PLACES);
}
