/* Adds up the threads' shares into a run's counts, thread time and I/O. */
#ifndef METERS_USAGE_REPORT_H
#define METERS_USAGE_REPORT_H

#include "meters/usage/family.h"
#include "meters/usage/thread_list.h"

/* It starts zeroed, but for `context`. */
struct usage_report {
	const struct meter_context *context;
	struct usage_totals sum;
	unsigned threads_seen;
	bool any_busy; /* threads count as idle only beside one that is not */
	double inside_ns, unread_ns, system_ns, blocked_ns, idle_ns;
	double own_faults, own_bytes_read; /* the agent's */
	struct thread_list threads;
};

struct thread_summary usage_report_add(struct usage_report *report, struct thread *thread,
				       const struct thread_share *share);
void usage_report_clear(struct usage_report *report);
/* Writes the metrics, and clears the report. */
void usage_report_collect(struct usage_report *report, const struct usage_totals *unseen,
			  const struct family_counters *family, struct meter_output *output);

#endif
