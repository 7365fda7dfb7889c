/* Reading and building free-form JSON: configs, and the files and replies of other programs. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include <cjson/cJSON.h>
#include <glib.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

/* The object or array under `key`, made if it is missing. */
cJSON *json_object(cJSON *parent, const char *key);
cJSON *json_array(cJSON *parent, const char *key);

/* Sets or replaces a member. A number that is not finite becomes null. */
void json_set(cJSON *parent, const char *key, cJSON *value);
void json_set_number(cJSON *parent, const char *key, double value);
/* NULL becomes null, and bytes that are not UTF-8 the replacement character. */
void json_set_text(cJSON *parent, const char *key, const char *text);

/* A member, by its exact name; NULL, NAN or NULL where it, or `parent`, is missing. */
cJSON *json_get(const cJSON *parent, const char *key);
double json_number(const cJSON *parent, const char *key);
const char *json_text(const cJSON *parent, const char *key);
/* A number of things, such as threads: 0 unless it is positive and fits an int. */
int json_count(const cJSON *parent, const char *key);
/* The member if it is an object, so that each of its children has a name, or if it is an array. */
cJSON *json_members(const cJSON *parent, const char *key);
cJSON *json_items(const cJSON *parent, const char *key);

/* Whether two objects agree in a member; one that is missing is as good as null. */
bool json_same(const cJSON *a, const cJSON *b, const char *key);

/* Sets `key` to a copy of that member of `from`, or to null. */
void json_copy(cJSON *parent, const cJSON *from, const char *key);
/* Appends an empty object to an array, and returns it. */
cJSON *json_append(cJSON *array);

/* Whether all its numbers are finite, and it is shallow enough for every recursive walk. */
bool json_is_sound(const cJSON *value);

#endif
