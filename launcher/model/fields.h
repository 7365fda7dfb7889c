/* Descriptions of the model's structs, and what can be done to any struct that has one. */
#ifndef MODEL_FIELDS_H
#define MODEL_FIELDS_H

#include <stdbool.h>
#include <stddef.h>

#include "base/list.h"

enum field_kind {
	FIELD_END,
	FIELD_KEY,
	FIELD_NUMBER,
	FIELD_SWITCH,
	FIELD_INTEGER,
	FIELD_CHOICE,
	FIELD_FLAG,
	FIELD_TEXT,
	FIELD_TEXTS,
	FIELD_DOCUMENT,
	FIELD_GROUP,
	FIELD_INLINE,
	FIELD_LIST,
	FIELD_MAP,
	FIELD_COLUMN,
	FIELD_OWNED,
};

enum unit {
	UNIT_NONE,
	UNIT_SECONDS,
	UNIT_BYTES,
	UNIT_BYTES_PER_SECOND,
	UNIT_SHARE, /* 1 is the whole; it is shown in per cent */
	UNIT_PATH,  /* relative to the result folder */
};

/* How the values of several repeats, or of several ranks, become one. */
enum rule {
	RULE_DROP,	/* the member stays unset */
	RULE_FIRST,	/* the first that is set */
	RULE_EACH,	/* of a struct or a map: each member by its own rule */
	RULE_MEAN,	/* of those that were measured */
	RULE_PER_RUN,	/* the same, but a run that never entered the region counts as 0 */
	RULE_SUM,	/* null if any is null, since it would be too low */
	RULE_SUM_GIVEN, /* of those that are not null */
	RULE_LEAST,
	RULE_MOST,
};

/* What JSON has for a member that is not set. */
enum if_unset {
	UNSET_PLAIN,	     /* null; an empty array or object for a list or a map */
	UNSET_OPTIONAL,	     /* not even the key */
	UNSET_NULL_IF_EMPTY, /* null, although it is a list or a map */
	UNSET_ALWAYS,	     /* the object of a group, with its nulls */
};

struct model_field {
	const char *name;
	enum field_kind kind;
	size_t offset;
	const struct model_type *(*type)(void); /* of a group, or of a list's items */
	const char *const *(*choices)(void);	/* by value; ends with "" */
	void (*destroy)(void *);		/* of what is owned */
	int none;				/* the value of an integer that is not set */
	bool may_be_null;			/* whether JSON has null for that value */
	const char *only;			/* the one member that JSON has of each item */

	/* The columns of a row. */
	const char *title;
	enum unit unit;
	enum rule repeats, ranks;

	/* Its options. */
	enum if_unset if_unset;
	const char *key;    /* in JSON, where that is not the name */
	const char *prefix; /* of the keys of an inline struct */
	bool as_tuples;	    /* JSON has each item as an array of its members */
	bool null_items;    /* JSON has null for an item that is not set */
};

struct model_type {
	const char *name;
	size_t size;
	const struct model_field *fields;
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_FIELD(field, type)                                                                \
	for (const struct model_field *field = (type)->fields; field->kind; field++)
// NOLINTEND(bugprone-macro-parentheses)

static inline void *field_in(const struct model_field *field, const void *parent)
{
	return (char *)parent + field->offset;
}

static inline const char *field_key(const struct model_field *field)
{
	return field->key ? field->key : field->name;
}

/* The member of that name, which must exist. */
const struct model_field *type_field(const struct model_type *type, const char *name);
/* The list that a column belongs to; any other field is its own. */
const struct model_field *field_owner(const struct model_type *type,
				      const struct model_field *column);

bool field_is_set(const struct model_field *field, const void *member);
/* `to` must be unset. What a struct merely owns is not copied. */
void field_copy(const struct model_field *field, void *to, const void *from);

/* Most callers use the typed macros of model.h instead. */
void type_init(const struct model_type *type, void *value);
void type_clear(const struct model_type *type, void *value);
void type_assign(const struct model_type *type, void *to, const void *from);
bool type_is_set(const struct model_type *type, const void *value);
void *type_new(const struct model_type *type);
void type_free(const struct model_type *type, void *value);
void *type_copy(const struct model_type *type, const void *value);
void type_truncate(const struct model_type *type, struct list *list, unsigned length);

/*
 * A map's item, or NULL. Maps that are walked in step mostly have one order, so the search starts
 * at `hint`.
 */
void *map_lookup(const struct list *map, const char *name, unsigned hint);
/* The same, but an item that is missing is appended. */
void *map_ensure(const struct model_type *type, struct list *map, const char *name, unsigned hint);

#endif
