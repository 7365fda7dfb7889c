/* What threads used over some time, with how much of it was really read. */
#ifndef METERS_USAGE_TOTALS_H
#define METERS_USAGE_TOTALS_H

#include "perf/events.h"
#include "window/slots.h"

/* How much of the totals' CPU time a value covers at all, and how much it covers exactly. */
struct cpu_coverage {
	double known;
	double exact;
};

struct usage_totals {
	double cpu_ns; /* plus 1 ns for each reading, so that idle threads have coverage too */
	double values[USAGE_VALUES];
	struct cpu_coverage coverages[USAGE_VALUES];
	struct count counters[MAX_COUNTERS];
	struct cpu_coverage counter_coverage;
};

/* A count wraps below 0 if the agent's own part, which is taken out of it, was read later. */
static inline uint64_t count_growth(uint64_t before, uint64_t after)
{
	return (int64_t)(after - before) > 0 ? after - before : 0;
}

/* By how much one value grew between two readings; 0 if the second lacks it. */
static inline uint64_t usage_growth(const struct usage *before, const struct usage *after,
				    int which)
{
	return usage_knows(after, which) ? count_growth(before->values[which], after->values[which])
					 : 0;
}

void usage_totals_add(struct usage_totals *sum, const struct usage_totals *more);

/* Adds a share of the change between two readings. That share is also how exact it is. */
void usage_totals_add_change(struct usage_totals *sum, const struct reading *before,
			     const struct reading *after, double share);

/* Adds what a thread read of itself, scaled up to all its entries. False if it read nothing. */
bool usage_totals_add_tally(struct usage_totals *sum, const struct tally *tally,
			    const struct interval_stats *intervals);
/* The same for its last entry alone. */
bool usage_totals_add_last_entry(struct usage_totals *sum, const struct tally *tally);

/*
 * Takes the wait for a CPU from readings made from outside: preemptions are too rare and long to be
 * estimated from a share of the entries.
 */
void usage_totals_take_waiting_from(struct usage_totals *sum, const struct usage_totals *outside,
				    double inside_ns, uint64_t entries);

/* A total that is known to be complete replaces the sum of its parts. */
void usage_totals_set_total(struct usage_totals *sum, enum usage_value which, double total);

/* A value, scaled up for the threads that lack it; NAN if most do. */
double usage_totals_value(const struct usage_totals *totals, enum usage_value which);
/* The share of a value that was read exactly: 1 if it is no estimate. */
double usage_totals_coverage(const struct usage_totals *totals, enum usage_value which);

/* As `event_list_report`. */
void usage_totals_report(const struct usage_totals *totals, const struct event_list *events,
			 struct event_counts *into, struct metrics *metrics);

#endif
