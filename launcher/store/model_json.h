/* Any struct of the model as JSON, and back. */
#ifndef STORE_MODEL_JSON_H
#define STORE_MODEL_JSON_H

#include "model/model.h"

/*
 * Lets a caller write some structs in its own way. It is asked for each item of a list or a map,
 * and returns the item's JSON, or NULL to leave it to the table.
 */
struct json_override {
	cJSON *(*item)(const struct model_type *type, const void *item, void *context);
	void *context;
};

/* `override` may be NULL. */
cJSON *type_to_json(const struct model_type *type, const void *value,
		    const struct json_override *override);
/* A member that is no struct, list or map. */
cJSON *scalar_to_json(const struct model_field *field, const void *member);
/* `value` must be new. A member that is missing, or of the wrong kind, stays unset. */
void type_from_json(const struct model_type *type, void *value, const cJSON *json);

#define model_to_json(name, value)                                                                 \
	type_to_json(name##_type(), model_const_pointer(name, value), NULL)
#define model_from_json(name, value, json)                                                         \
	type_from_json(name##_type(), model_pointer(name, value), json)

#endif
