/* The order of the lists in locks.def. */
#ifndef MODEL_LOCKS_H
#define MODEL_LOCKS_H

#include "model/model.h"

/* For list_sort: the largest first. */
int contended_lock_order(const struct contended_lock *a, const struct contended_lock *b);
int lock_site_order(const struct lock_site *a, const struct lock_site *b);
int lone_place_order(const struct lone_place *a, const struct lone_place *b);

#endif
