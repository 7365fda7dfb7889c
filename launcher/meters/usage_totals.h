/* What threads used over some time, with how much of it was really read. */
#ifndef METERS_USAGE_TOTALS_H
#define METERS_USAGE_TOTALS_H

#include "perf/events.h"
#include "window/slots.h"

/* Of the CPU time in `struct amounts`: the part that a figure covers, and the part read exactly. */
struct basis {
	double known;
	double exact;
};

struct amounts {
	double cpu_ns; /* plus a trifle for each thread, so that idle ones have a basis too */
	double values[USAGE_VALUES];
	struct basis bases[USAGE_VALUES];
	struct count counters[MAX_COUNTERS];
	struct basis counter_basis;
};

void amounts_add(struct amounts *sum, const struct amounts *more);

/* Adds a share of the change between two readings. That share is also how exact it is. */
void amounts_add_change(struct amounts *sum, const struct reading *before,
			const struct reading *after, double share);

/* Adds what a thread read of itself, scaled up to all its visits. False if it read nothing. */
bool amounts_add_tally(struct amounts *sum, const struct tally *tally, const struct visits *visits);
/* The same for its last entry alone. */
bool amounts_add_last_entry(struct amounts *sum, const struct tally *tally);

/* Preemptions are too rare and long to be estimated from a share of the entries. */
void amounts_take_waiting_from(struct amounts *sum, const struct amounts *outside, double inside_ns,
			       uint64_t entries);

/* A total that is known to be complete replaces the sum of its parts. */
void amounts_set_total(struct amounts *sum, enum usage_value which, double total);

/* Scaled up for the threads that lack it; NAN if most do. */
double amounts_value(const struct amounts *amounts, enum usage_value which);
/* 1 if the figure is no estimate. */
double amounts_coverage(const struct amounts *amounts, enum usage_value which);

/* Sets "perf" and "coverage" in `into`, and reasons in `run`, which may be NULL. */
void amounts_report(const struct amounts *amounts, const struct event_list *events, cJSON *into,
		    cJSON *run);

#endif
