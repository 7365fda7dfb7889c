/*
 * The perf events of a marking thread, where they are read from outside. Between two readings it
 * may be inside for a part of the time, and may sleep or wait for us in the rest. So the time
 * inside says little about the share of events, and the CPU time is used.
 */
#ifndef METERS_USAGE_MARKER_COUNTS_H
#define METERS_USAGE_MARKER_COUNTS_H

#include "meters/usage/prorated_delta.h"
#include "window/window.h"

struct marker_counts {
	struct usage_totals enclosed; /* between readings that the thread spent in one entry */
	struct usage_totals mixed;    /* all of what came between others, if any of it was inside */
	double mixed_inside_ns;
	uint64_t entry; /* the number of the entry that the last reading led into, or 0 */
};

void marker_counts_add(struct marker_counts *counts, const struct window *window,
		       const struct thread *thread, const struct timed_reading *last,
		       const struct timed_reading *now);
/* Sets the values of the counters, for a thread that was on a CPU for this share of its entries. */
void marker_counts_estimate(const struct marker_counts *counts, double on_cpu,
			    struct usage_totals *sum);

#endif
