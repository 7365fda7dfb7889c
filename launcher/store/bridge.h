/* Typed access to a store that still holds JSON. */
#ifndef STORE_BRIDGE_H
#define STORE_BRIDGE_H

#include "store/model_json.h"
#include "store/profiles.h"
#include "store/result.h"

static inline struct result_list results_from_json(const cJSON *json)
{
	struct result_list results = { 0 };
	for (json = json ? json->child : NULL; json; json = json->next)
		model_from_json(result, model_append(result, &results), json);
	return results;
}

static inline struct call_tree *typed_profile_load(const struct folder *folder,
						   const struct profile *profile, GError **error)
{
	g_autoptr(cJSON) point = cJSON_CreateObject();
	json_set_text(json_object(point, "profile"), "stacks", profile->stacks);
	return profile_load(folder, point, PROFILE_CPU, NULL, error);
}

#endif
