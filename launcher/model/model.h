/*
 * The structs of runs, points and results, as tables.def declares them. A struct owns its texts
 * and lists, and its texts are valid UTF-8. A metric that was not measured is NAN.
 */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include <cjson/cJSON.h>
#include <glib.h>
#include <math.h>

#include "model/fields.h"

struct call_tree;
struct point_pair;

// clang-format off
#define ENUM(name) const char *const *name##_names(void); enum name { /* NOLINT */
#define VALUE(constant, text) constant,
#define END_ENUM };
#define STRUCT(name) \
	struct name; DEFINE_LIST(name, struct name); const struct model_type *name##_type(void); \
	struct name {
#define END };
#define MEMBER(c_type, name, ...) c_type name;
#define OWNED(c_type, name, destroy) c_type *name; /* NOLINT */
#define COLUMN(...)
// clang-format on
#include "model/tables.def"

/* These take the struct's name first, as in `model_new(run)`. */
#define model_pointer(name, value) ((struct name *){ value })
#define model_const_pointer(name, value) ((const struct name *){ value })
#define model_list(name, list) (&((struct name##_list *){ list })->any)

#define model_new(name) ((struct name *)type_new(name##_type()))
#define model_copy(name, value)                                                                    \
	((struct name *)type_copy(name##_type(), model_const_pointer(name, value)))
#define model_free(name, value) type_free(name##_type(), model_pointer(name, value))
/* For a struct that lies inside another, or on the stack. Clearing leaves it as if new. */
#define model_init(name, value) type_init(name##_type(), model_pointer(name, value))
#define model_clear(name, value) type_clear(name##_type(), model_pointer(name, value))
#define model_assign(name, to, from)                                                               \
	type_assign(name##_type(), model_pointer(name, to), model_const_pointer(name, from))
/* False for a group that JSON has as null. */
#define model_is_set(name, value) type_is_set(name##_type(), model_const_pointer(name, value))

/* Appends a new item to a list, and returns it. */
#define model_append(name, list) list_add(list, model_new(name))
/* Frees the items beyond a length. */
#define model_truncate(name, list, length)                                                         \
	type_truncate(name##_type(), model_list(name, list), length)
/* A map's item; `map_find` gives NULL if it is missing, and `map_item` appends it. */
#define map_find(map, key) ((__typeof__(*(map)->items))map_lookup(&(map)->any, key, 0))
#define map_item(name, map, key)                                                                   \
	((struct name *)map_ensure(name##_type(), model_list(name, map), key, 0))

/* Lets `g_autoptr(Type)` free a struct of the model. */
#define DEFINE_MODEL_AUTOPTR(Type, name)                                                           \
	typedef struct name Type; /* NOLINT */                                                     \
	static inline void name##_free(struct name *value)                                         \
	{                                                                                          \
		model_free(name, value);                                                           \
	}                                                                                          \
	G_DEFINE_AUTOPTR_CLEANUP_FUNC(Type, name##_free)

DEFINE_MODEL_AUTOPTR(Run, run)
DEFINE_MODEL_AUTOPTR(Point, point)
DEFINE_MODEL_AUTOPTR(Result, result)
DEFINE_MODEL_AUTOPTR(Comparison, comparison)
DEFINE_MODEL_AUTOPTR(Environment, environment)

/* Replaces a text by a copy of any bytes, or by NULL. */
void text_set(char **text, const char *bytes);
/* The same, and frees `bytes`. */
void text_take(char **text, char *bytes);
void texts_add(struct text_list *texts, const char *bytes);
void numbers_add(struct number_list *numbers, double value);
/* NAN if the map lacks the name. */
double named_number(const struct named_number_list *map, const char *name);
void named_number_set(struct named_number_list *map, const char *name, double value);

/* Adds a warning, unless the list has one like it; notices.def says which are alike. */
void warnings_add(struct warning_list *warnings, enum warning_code code, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* WARNING_MISMATCHED_MARKERS, which native runs and those under Valgrind word alike. */
void warnings_add_mismatch(struct warning_list *warnings);
bool warnings_have(const struct warning_list *warnings, const struct warning *warning);
void warnings_merge(struct warning_list *into, const struct warning_list *from);

/* Says why the metric or event `name` is null. */
void reason_set(struct reason_list *reasons, const char *name, enum reason_code code,
		const char *text);
void reason_remove(struct reason_list *reasons, const char *name);
/* NULL if there is none. */
const char *reason_text(const struct reason_list *reasons, const char *name);

#endif
