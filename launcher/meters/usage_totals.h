/* What threads used over some time, with how much of it was really read. */
#ifndef METERS_USAGE_TOTALS_H
#define METERS_USAGE_TOTALS_H

#include "perf/events.h"
#include "window/slots.h"

/* Of the CPU time in `struct usage_totals`: the part that a figure covers, and the part read
 * exactly. */
struct cpu_coverage {
	double known;
	double exact;
};

struct usage_totals {
	double cpu_ns; /* plus a trifle for each thread, so that idle ones have a basis too */
	double values[USAGE_VALUES];
	struct cpu_coverage coverages[USAGE_VALUES];
	struct count counters[MAX_COUNTERS];
	struct cpu_coverage counter_coverage;
};

void usage_totals_add(struct usage_totals *sum, const struct usage_totals *more);

/* Adds a share of the change between two readings. That share is also how exact it is. */
void usage_totals_add_change(struct usage_totals *sum, const struct reading *before,
			     const struct reading *after, double share);

/* Adds what a thread read of itself, scaled up to all its visits. False if it read nothing. */
bool usage_totals_add_tally(struct usage_totals *sum, const struct tally *tally,
			    const struct interval_stats *intervals);
/* The same for its last entry alone. */
bool usage_totals_add_last_entry(struct usage_totals *sum, const struct tally *tally);

/* Preemptions are too rare and long to be estimated from a share of the entries. */
void usage_totals_take_waiting_from(struct usage_totals *sum, const struct usage_totals *outside,
				    double inside_ns, uint64_t entries);

/* A total that is known to be complete replaces the sum of its parts. */
void usage_totals_set_total(struct usage_totals *sum, enum usage_value which, double total);

/* Scaled up for the threads that lack it; NAN if most do. */
double usage_totals_value(const struct usage_totals *totals, enum usage_value which);
/* 1 if the figure is no estimate. */
double usage_totals_coverage(const struct usage_totals *totals, enum usage_value which);

/* Sets "perf" and "coverage" in `into`, and reasons in `run`, which may be NULL. */
void usage_totals_report(const struct usage_totals *totals, const struct event_list *events,
			 cJSON *into, cJSON *run);

#endif
