/* The name of an object that threads waited on. */
#ifndef METERS_LOCKS_NAMES_H
#define METERS_LOCKS_NAMES_H

#include "meters/locks/places.h"

enum lock_kind object_shown_kind(const struct object *object);
/* `waiter` is the stack of one who waited on it. `named` says whether the name is a variable's. */
char *object_name(const struct object *object, struct places *places, uint32_t waiter, bool *named);

struct object_label {
	char *name; /* NULL for an object that cost nothing */
	bool named;
	double cost;
};

/*
 * Where many locks of one variable were contended, as those of a hash table's buckets, they get one
 * name: `buckets[*].lock`. One that has a large part of their cost keeps its own.
 */
void labels_join_arrays(struct object_label *labels, uint32_t count);

#endif
