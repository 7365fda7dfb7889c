#include "base/json.h"

#include <math.h>

cJSON *json_get(const cJSON *parent, const char *key)
{
	return cJSON_IsObject(parent) ? cJSON_GetObjectItemCaseSensitive(parent, key) : NULL;
}

double json_number(const cJSON *parent, const char *key)
{
	const cJSON *member = json_get(parent, key);
	return cJSON_IsNumber(member) ? member->valuedouble : NAN;
}

const char *json_text(const cJSON *parent, const char *key)
{
	return cJSON_GetStringValue(json_get(parent, key));
}

int json_count(const cJSON *parent, const char *key)
{
	double count = json_number(parent, key);
	return count >= 1 && count <= G_MAXINT ? (int)count : 0;
}

cJSON *json_members(const cJSON *parent, const char *key)
{
	cJSON *member = json_get(parent, key);
	return cJSON_IsObject(member) ? member : NULL;
}

cJSON *json_items(const cJSON *parent, const char *key)
{
	cJSON *member = json_get(parent, key);
	return cJSON_IsArray(member) ? member : NULL;
}

bool json_same(const cJSON *a, const cJSON *b, const char *key)
{
	/* cJSON_Compare takes time that doubles with every level of nesting. */
	g_autofree char *left = cJSON_PrintUnformatted(json_get(a, key));
	g_autofree char *right = cJSON_PrintUnformatted(json_get(b, key));
	return g_str_equal(left ? left : "null", right ? right : "null");
}

void json_set(cJSON *parent, const char *key, cJSON *value)
{
	if (json_get(parent, key))
		cJSON_ReplaceItemInObjectCaseSensitive(parent, key, value);
	else
		cJSON_AddItemToObject(parent, key, value);
}

void json_set_number(cJSON *parent, const char *key, double value)
{
	json_set(parent, key, isfinite(value) ? cJSON_CreateNumber(value) : cJSON_CreateNull());
}

void json_set_text(cJSON *parent, const char *key, const char *text)
{
	g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
	json_set(parent, key, valid ? cJSON_CreateString(valid) : cJSON_CreateNull());
}

cJSON *json_object(cJSON *parent, const char *key)
{
	if (!cJSON_IsObject(json_get(parent, key)))
		json_set(parent, key, cJSON_CreateObject());
	return json_get(parent, key);
}

cJSON *json_array(cJSON *parent, const char *key)
{
	if (!cJSON_IsArray(json_get(parent, key)))
		json_set(parent, key, cJSON_CreateArray());
	return json_get(parent, key);
}

void json_copy(cJSON *parent, const cJSON *from, const char *key)
{
	const cJSON *member = json_get(from, key);
	json_set(parent, key, member ? cJSON_Duplicate(member, true) : cJSON_CreateNull());
}

cJSON *json_append(cJSON *array)
{
	cJSON *item = cJSON_CreateObject();
	cJSON_AddItemToArray(array, item);
	return item;
}

static bool is_sound(const cJSON *value, int depth)
{
	if (depth > 64 || (cJSON_IsNumber(value) && !isfinite(value->valuedouble)))
		return false;
	const cJSON *child;
	cJSON_ArrayForEach(child, value) {
		if (!is_sound(child, depth + 1))
			return false;
	}
	return true;
}

bool json_is_sound(const cJSON *value)
{
	return is_sound(value, 0);
}
