/* The name of an object that threads waited on. */
#ifndef METERS_LOCKS_NAMES_H
#define METERS_LOCKS_NAMES_H

#include "meters/locks/places.h"

enum lock_kind object_shown_kind(const struct object *object);
/* `waiter` is the stack of one who waited on it. `named` says whether the name is a variable's. */
char *object_name(const struct object *object, struct places *places, uint32_t waiter, bool *named);

#endif
