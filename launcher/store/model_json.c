#include "store/model_json.h"

static bool is_stored(const struct model_field *field)
{
	return field->kind != FIELD_KEY && field->kind != FIELD_OWNED;
}

static bool is_collection(const struct model_field *field)
{
	return field->kind == FIELD_TEXTS || field->kind == FIELD_LIST ||
	       field->kind == FIELD_MAP || field->kind == FIELD_COLUMN;
}

static cJSON *text_to_json(const char *text)
{
	return text ? cJSON_CreateString(text) : cJSON_CreateNull();
}

cJSON *scalar_to_json(const struct model_field *field, const void *member)
{
	bool is_set = field_is_set(field, member);
	switch (field->kind) {
	case FIELD_NUMBER:
		return is_set ? cJSON_CreateNumber(*(const double *)member) : cJSON_CreateNull();
	case FIELD_SWITCH:
		return is_set ? cJSON_CreateBool(*(const double *)member != 0) : cJSON_CreateNull();
	case FIELD_INTEGER:
		return is_set || !field->may_be_null ? cJSON_CreateNumber(*(const int *)member)
						     : cJSON_CreateNull();
	case FIELD_CHOICE:
		return text_to_json(field->choices()[*(const int *)member]);
	case FIELD_FLAG:
		return cJSON_CreateBool(is_set);
	case FIELD_TEXT:
		return text_to_json(*(char *const *)member);
	default:
		return is_set ? cJSON_Duplicate(*(cJSON *const *)member, true) : cJSON_CreateNull();
	}
}

static cJSON *item_to_json(const struct model_field *list, const char *only, const void *item,
			   const struct json_override *override)
{
	if (list->kind == FIELD_TEXTS)
		return text_to_json(item);
	const struct model_type *type = list->type();
	if (only)
		return scalar_to_json(type_field(type, only),
				      field_in(type_field(type, only), item));
	if (list->as_tuples) {
		cJSON *tuple = cJSON_CreateArray();
		FOR_EACH_FIELD(field, type)
			cJSON_AddItemToArray(tuple, scalar_to_json(field, field_in(field, item)));
		return tuple;
	}
	cJSON *json = override ? override->item(type, item, override->context) : NULL;
	if (!json && list->null_items && !type_is_set(type, item))
		return cJSON_CreateNull();
	return json ?: type_to_json(type, item, override);
}

static cJSON *member_to_json(const struct model_type *type, const struct model_field *field,
			     const void *member, const struct json_override *override)
{
	if (field->kind == FIELD_GROUP)
		return field->if_unset == UNSET_ALWAYS || field_is_set(field, member)
			       ? type_to_json(field->type(), member, override)
			       : cJSON_CreateNull();
	if (!is_collection(field))
		return scalar_to_json(field, member);
	if (field->if_unset == UNSET_NULL_IF_EMPTY && !field_is_set(field, member))
		return cJSON_CreateNull();
	const struct model_field *list = field_owner(type, field);
	cJSON *json = list->kind == FIELD_MAP ? cJSON_CreateObject() : cJSON_CreateArray();
	FOR_EACH(item, *(const struct list *)member) {
		cJSON *value = item_to_json(list, field->only, item, override);
		if (list->kind == FIELD_MAP)
			cJSON_AddItemToObject(json, *(char **)item, value);
		else
			cJSON_AddItemToArray(json, value);
	}
	return json;
}

static void add_members(cJSON *json, const char *prefix, const struct model_type *type,
			const void *value, const struct json_override *override)
{
	FOR_EACH_FIELD(field, type) {
		const void *member = field_in(field, value);
		if (!is_stored(field) ||
		    (field->if_unset == UNSET_OPTIONAL && !field_is_set(field, member)))
			continue;
		if (field->kind == FIELD_INLINE) {
			add_members(json, field->prefix, field->type(), member, override);
			continue;
		}
		g_autofree char *prefixed = g_strconcat(prefix, field_key(field), NULL);
		cJSON *written = member_to_json(type, field, member, override);
		if (prefixed)
			cJSON_AddItemToObject(json, prefixed, written);
		else
			cJSON_AddItemToObjectCS(json, field_key(field), written);
	}
}

cJSON *type_to_json(const struct model_type *type, const void *value,
		    const struct json_override *override)
{
	cJSON *json = cJSON_CreateObject();
	add_members(json, NULL, type, value, override);
	return json;
}

static int choice_named(const char *const *names, const char *name)
{
	for (int value = 0; name && !(names[value] && !*names[value]); value++) {
		if (g_strcmp0(names[value], name) == 0)
			return value;
	}
	return 0;
}

static void scalar_from_json(const struct model_field *field, void *member, const cJSON *json)
{
	double number = cJSON_GetNumberValue(json);
	switch (field->kind) {
	case FIELD_NUMBER:
		*(double *)member = isfinite(number) ? number : NAN;
		break;
	case FIELD_SWITCH:
		*(double *)member = cJSON_IsBool(json) ? (double)cJSON_IsTrue(json) : NAN;
		break;
	case FIELD_INTEGER:
		*(int *)member = number >= 0 && number <= G_MAXINT ? (int)number : field->none;
		break;
	case FIELD_CHOICE:
		*(int *)member = choice_named(field->choices(), cJSON_GetStringValue(json));
		break;
	case FIELD_FLAG:
		*(bool *)member = cJSON_IsTrue(json);
		break;
	case FIELD_TEXT:
		text_set(member, cJSON_GetStringValue(json));
		break;
	default:
		*(cJSON **)member = cJSON_IsNull(json) ? NULL : cJSON_Duplicate(json, true);
	}
}

static void item_from_json(const struct model_field *list, const char *only, void *item,
			   const cJSON *json)
{
	const struct model_type *type = list->type();
	if (only) {
		const struct model_field *field = type_field(type, only);
		scalar_from_json(field, field_in(field, item), json);
	} else if (list->as_tuples) {
		FOR_EACH_FIELD(field, type)
			scalar_from_json(field, field_in(field, item),
					 cJSON_GetArrayItem(json, (int)(field - type->fields)));
	} else {
		type_from_json(type, item, json);
	}
}

/* A column adds to the items that its list has read before it. */
static void collection_from_json(const struct model_field *list, const struct model_field *field,
				 struct list *items, const cJSON *json)
{
	bool is_map = list->kind == FIELD_MAP;
	if (is_map ? !cJSON_IsObject(json) : !cJSON_IsArray(json))
		return;
	unsigned place = 0;
	for (const cJSON *value = json->child; value; value = value->next, place++) {
		if (list->kind == FIELD_TEXTS) {
			texts_add((struct text_list *)items, cJSON_GetStringValue(value));
			continue;
		}
		void *item;
		if (field != list)
			item = is_map		    ? map_lookup(items, value->string, place)
			       : place < items->len ? items->items[place]
						    : NULL;
		else if (item = list_append(items, type_new(list->type())), is_map)
			text_set(item, value->string);
		if (item)
			item_from_json(list, field->only, item, value);
	}
}

static void read_members(const char *prefix, const struct model_type *type, void *value,
			 const cJSON *json)
{
	FOR_EACH_FIELD(field, type) {
		void *member = field_in(field, value);
		if (field->kind == FIELD_INLINE) {
			read_members(field->prefix, field->type(), member, json);
			continue;
		}
		g_autofree char *prefixed = g_strconcat(prefix, field_key(field), NULL);
		const cJSON *read =
			cJSON_GetObjectItemCaseSensitive(json, prefixed ?: field_key(field));
		if (!read || !is_stored(field))
			continue;
		if (field->kind == FIELD_GROUP)
			type_from_json(field->type(), member, read);
		else if (is_collection(field))
			collection_from_json(field_owner(type, field), field, member, read);
		else
			scalar_from_json(field, member, read);
	}
}

void type_from_json(const struct model_type *type, void *value, const cJSON *json)
{
	if (cJSON_IsObject(json))
		read_members(NULL, type, value, json);
}
