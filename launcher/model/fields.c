#include "model/fields.h"

#include <cjson/cJSON.h>
#include <glib.h>
#include <math.h>

const struct model_field *type_field(const struct model_type *type, const char *name)
{
	FOR_EACH_FIELD(field, type) {
		if (g_str_equal(field->name, name))
			return field;
	}
	g_error("struct %s has no member %s", type->name, name);
}

const struct model_field *field_owner(const struct model_type *type,
				      const struct model_field *column)
{
	FOR_EACH_FIELD(field, type) {
		if (column->kind == FIELD_COLUMN && field->offset == column->offset)
			return field;
	}
	return column;
}

static void unset_members(const struct model_type *type, void *zeroed)
{
	FOR_EACH_FIELD(field, type) {
		void *member = field_in(field, zeroed);
		if (field->kind == FIELD_NUMBER || field->kind == FIELD_SWITCH)
			*(double *)member = NAN;
		else if (field->kind == FIELD_INTEGER)
			*(int *)member = field->none;
		else if (field->kind == FIELD_GROUP || field->kind == FIELD_INLINE)
			unset_members(field->type(), member);
	}
}

void type_init(const struct model_type *type, void *value)
{
	unset_members(type, memset(value, 0, type->size));
}

static void free_members(const struct model_type *type, void *value)
{
	FOR_EACH_FIELD(field, type) {
		void *member = field_in(field, value);
		switch (field->kind) {
		case FIELD_KEY:
		case FIELD_TEXT:
			g_free(*(char **)member);
			break;
		case FIELD_TEXTS:
			FOR_EACH(text, *(struct text_list *)member)
				g_free(text);
			list_release(member);
			break;
		case FIELD_DOCUMENT:
			cJSON_Delete(*(cJSON **)member);
			break;
		case FIELD_GROUP:
		case FIELD_INLINE:
			free_members(field->type(), member);
			break;
		case FIELD_LIST:
		case FIELD_MAP:
			type_truncate(field->type(), member, 0);
			break;
		case FIELD_OWNED:
			g_clear_pointer((void **)member, field->destroy);
			break;
		default:
			break;
		}
	}
}

void type_clear(const struct model_type *type, void *value)
{
	free_members(type, value);
	type_init(type, value);
}

void *type_new(const struct model_type *type)
{
	void *value = g_malloc(type->size);
	type_init(type, value);
	return value;
}

void type_free(const struct model_type *type, void *value)
{
	if (value)
		free_members(type, value);
	g_free(value);
}

void type_truncate(const struct model_type *type, struct list *list, unsigned length)
{
	while (list->len > length)
		type_free(type, list->items[--list->len]);
	if (!length)
		list_release(list);
}

bool field_is_set(const struct model_field *field, const void *member)
{
	switch (field->kind) {
	case FIELD_NUMBER:
	case FIELD_SWITCH:
		return isfinite(*(const double *)member);
	case FIELD_INTEGER:
	case FIELD_CHOICE:
		return *(const int *)member != field->none;
	case FIELD_FLAG:
		return *(const bool *)member;
	case FIELD_TEXT:
	case FIELD_DOCUMENT:
		return *(void *const *)member;
	case FIELD_GROUP:
	case FIELD_INLINE:
		return type_is_set(field->type(), member);
	case FIELD_TEXTS:
	case FIELD_LIST:
	case FIELD_MAP:
	case FIELD_COLUMN:
		return ((const struct list *)member)->len;
	default:
		return false;
	}
}

bool type_is_set(const struct model_type *type, const void *value)
{
	FOR_EACH_FIELD(field, type) {
		if (field_is_set(field, field_in(field, value)))
			return true;
	}
	return false;
}

static void copy_members(const struct model_type *type, void *to, const void *from)
{
	FOR_EACH_FIELD(field, type)
		field_copy(field, field_in(field, to), field_in(field, from));
}

void field_copy(const struct model_field *field, void *to, const void *from)
{
	switch (field->kind) {
	case FIELD_NUMBER:
	case FIELD_SWITCH:
		*(double *)to = *(const double *)from;
		break;
	case FIELD_INTEGER:
	case FIELD_CHOICE:
		*(int *)to = *(const int *)from;
		break;
	case FIELD_FLAG:
		*(bool *)to = *(const bool *)from;
		break;
	case FIELD_KEY:
	case FIELD_TEXT:
		*(char **)to = g_strdup(*(char *const *)from);
		break;
	case FIELD_DOCUMENT:
		*(cJSON **)to = cJSON_Duplicate(*(cJSON *const *)from, true);
		break;
	case FIELD_GROUP:
	case FIELD_INLINE:
		copy_members(field->type(), to, from);
		break;
	case FIELD_TEXTS:
	case FIELD_LIST:
	case FIELD_MAP:
		FOR_EACH(item, *(const struct list *)from)
			list_append(to,
				    field->type ? type_copy(field->type(), item) : g_strdup(item));
		break;
	default:
		break;
	}
}

void type_assign(const struct model_type *type, void *to, const void *from)
{
	type_clear(type, to);
	copy_members(type, to, from);
}

void *type_copy(const struct model_type *type, const void *value)
{
	void *copy = type_new(type);
	copy_members(type, copy, value);
	return copy;
}

void *map_lookup(const struct list *map, const char *name, unsigned hint)
{
	for (unsigned step = 0; step < map->len; step++) {
		char **item = map->items[(hint + step) % map->len];
		if (g_str_equal(*item, name))
			return item;
	}
	return NULL;
}

void *map_ensure(const struct model_type *type, struct list *map, const char *name, unsigned hint)
{
	g_autofree char *valid = g_utf8_make_valid(name, -1);
	char **item = map_lookup(map, valid, hint);
	if (!item) {
		item = list_append(map, type_new(type));
		*item = g_steal_pointer(&valid);
	}
	return item;
}
