/* What ran while other threads had nothing to do. */
#ifndef METERS_LOCKS_ALONE_H
#define METERS_LOCKS_ALONE_H

#include "meters/locks/evidence.h"
#include "meters/locks/places.h"

/* Notes in what company the samples from number `first` on ran, by a look at their end. */
void alone_add(struct evidence *evidence, const struct look *look, guint first);

/* Sets `workers` and `ran_alone`, and returns the CPU profile weighted by the idle workers. */
struct call_tree *alone_report(const struct evidence *evidence, struct places *places,
			       int threads_asked, struct contention *contention);

#endif
