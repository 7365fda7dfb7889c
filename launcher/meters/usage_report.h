/* The record's "perf", "time", "io" and "threads": the threads' shares, added up. */
#ifndef METERS_USAGE_REPORT_H
#define METERS_USAGE_REPORT_H

#include "meters/meters.h"
#include "meters/thread_usage.h"

struct usage_report;

/* What the other meters need to know of a thread that was added. */
struct thread_verdict {
	double blocked_ns; /* NAN if it is not known */
	bool measured;
	bool idle;
};

struct usage_report *usage_report_new(const struct event_list *events, struct window *window);
void usage_report_free(struct usage_report *report);

struct thread_verdict usage_report_add(struct usage_report *report, struct thread *thread,
				       const struct thread_share *share);
void usage_report_forget(struct usage_report *report);

/* For the kernel's share of the flamegraph, and the sampler's of the time. */
struct cpu_totals {
	double cpu_ns;
	double most_system_ns;
};

/*
 * Writes the keys and starts afresh. `whole` is given if the window was all of the target's life.
 */
struct cpu_totals usage_report_collect(struct usage_report *report,
				       const struct thread_usage *thread_usage,
				       const struct whole_life *whole, cJSON *run);

#endif
