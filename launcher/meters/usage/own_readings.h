/* What a thread that marks has read of itself, at the edges of its windows. */
#ifndef METERS_USAGE_OWN_READINGS_H
#define METERS_USAGE_OWN_READINGS_H

#include "meters/usage/estimates.h"
#include "meters/usage/marker_counts.h"

/*
 * Replaces the figures in `share`, which were read from outside, unless the thread missed an entry
 * that those enclose: one cut short, as a rule. `enclosing` corrects its estimates.
 * `outside_counts` is NULL if it reads its perf events itself.
 */
void own_readings_prefer(const struct window *window, struct thread *thread,
			 const struct enclosing_usage *enclosing,
			 const struct marker_counts *outside_counts, struct thread_share *share);

#endif
