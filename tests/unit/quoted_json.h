/* Structs of the model from JSON that has ' in place of ", which a C string holds more easily. */
#ifndef TESTS_QUOTED_JSON_H
#define TESTS_QUOTED_JSON_H

#include "base/json.h"
#include "store/model_json.h"

static inline void *type_from_quoted(const struct model_type *type, const char *quoted)
{
	g_autofree char *text = g_strdelimit(g_strdup(quoted), "'", '"');
	g_autoptr(cJSON) json = cJSON_Parse(text);
	g_assert_nonnull(json);
	void *value = type_new(type);
	type_from_json(type, value, json);
	return value;
}

#define from_quoted(name, quoted) ((struct name *)type_from_quoted(name##_type(), quoted))

#endif
