/*
 * The perf events of a window that is one timeline for all threads. They are counted for the whole
 * family of tasks together, by inherited counters.
 */
#ifndef METERS_USAGE_FAMILY_H
#define METERS_USAGE_FAMILY_H

#include "meters/usage/prorated_delta.h"
#include "window/window.h"

struct family_counters {
	GPtrArray *sets; /* empty unless all threads are counted */
	struct timed_reading last;
	struct prorated_delta delta;
};

/* Counts in a target that is held before its exec, or in every thread of an attached one. */
void family_counters_open(struct family_counters *family, const struct window *window,
			  const struct event_list *events, bool attached);
/* `cut_short`: the window may be less than the target's life from its exec to its exit. */
void family_counters_checkpoint(struct family_counters *family, const struct window *window,
				bool cut_short);
/* Replaces the counts in `sum`, if the family was counted. */
void family_counters_apply(const struct family_counters *family, const struct window *window,
			   struct usage_totals *sum);

#endif
