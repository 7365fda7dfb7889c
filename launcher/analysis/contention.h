/* A point's locks and waits, from those of its profiled runs. */
#ifndef ANALYSIS_CONTENTION_H
#define ANALYSIS_CONTENTION_H

#include "model/result.h"

void contention_derive(struct point *point);

/* For list_sort: the largest first. */
int contended_lock_order(const struct contended_lock *a, const struct contended_lock *b);
int lock_site_order(const struct lock_site *a, const struct lock_site *b);
int lone_place_order(const struct lone_place *a, const struct lone_place *b);

#endif
