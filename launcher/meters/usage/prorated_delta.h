/* Shares out what was used between two readings, by the time inside the window. */
#ifndef METERS_USAGE_PRORATED_DELTA_H
#define METERS_USAGE_PRORATED_DELTA_H

#include "meters/usage/totals.h"

struct prorated_delta {
	struct usage_totals kept;
	struct usage_totals tentative; /* counts only if the window turns out to have gone on */
	double kept_ticks;
	double tentative_ticks;
};

/* A reading of a thread or a process, and how many ticks it had spent inside by then. */
struct timed_reading {
	struct reading reading;
	uint64_t time;
	double inside;
};

/* A thread's part of the window. */
struct thread_share {
	struct usage_totals totals;
	double inside_ns;
	double system_ns; /* over all the time in which it was partly inside: an upper bound */
	double unread_ns; /* inside, between its last reading and its end */
};

/* The reading of a task that starts at `time`: all its values are known to be 0. */
static inline struct timed_reading reading_at_birth(uint64_t time, double inside)
{
	return (struct timed_reading){ .reading.usage.known = UINT32_MAX,
				       .time = time,
				       .inside = inside };
}

/*
 * Adds the inside share of the change from `last` to `now`, and moves `last` on. Time after
 * `tentative_since`, unless that is 0, is tentative. Returns whether any time was inside.
 */
bool prorated_delta_add(struct prorated_delta *delta, struct timed_reading *last,
			const struct timed_reading *now, uint64_t tentative_since);
/* Keeps what was tentative: the window did go on. */
void prorated_delta_confirm(struct prorated_delta *delta);

#endif
