/* Event names, and what to open for them on this machine. */
#ifndef PERF_EVENTS_H
#define PERF_EVENTS_H

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "model/model.h"
#include "perf/access.h"
#include "perf/open.h"

/* What the kernel counts for every thread, so that no perf event, and no privilege, is needed. */
enum accounted {
	ACCOUNTED_CPU_NS,
	ACCOUNTED_MINOR_FAULTS,
	ACCOUNTED_MAJOR_FAULTS,
	ACCOUNTED_CONTEXT_SWITCHES,
	ACCOUNTED_MIGRATIONS,
	ACCOUNTED_COUNT,
};

/* No list needs more perf events than this; a longer one is refused. */
enum {
	MAX_COUNTERS = 32
};

/* A counter's value over some time, with the time in which it was enabled and really counting. */
struct count {
	double value;
	double enabled;
	double running;
};

/* The share of its time in which it counted: 1 if it needs no scaling, 0 if it never counted. */
double count_coverage(const struct count *count);

/* All that was read over one window, thread or region. NAN: not measured. */
struct counts {
	double accounted[ACCOUNTED_COUNT];
	struct count counters[MAX_COUNTERS]; /* as event_list_attr numbers them */
	/* The share of the time in which the figures were read; below 1 they were scaled up. */
	double accounted_coverage[ACCOUNTED_COUNT];
	double counter_coverage;
};

struct event_list;

/*
 * Resolves a comma-separated list (NULL: the standard set, which any list includes the accounted
 * events of). A name that does not exist is an error with the nearest ones; one that cannot be
 * counted here is kept, with its reason. So are standard events that the PMU has no room for.
 */
struct event_list *event_list_parse(const char *names, GError **error);
/* The same for a run that samples on an event (or NULL), which needs a counter of its own. */
struct event_list *event_list_parse_beside(const char *names, const char *sampled, GError **error);
void event_list_free(struct event_list *list);
typedef struct event_list EventList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventList, event_list_free)

/*
 * The distinct perf events to count. Every one is known to open for this user. Type, config and
 * exclude bits are set; `disabled`, `inherit` and `read_format` are the caller's. On arm64 the
 * caller adds the bit that asks for user-space reads.
 */
size_t event_list_counter_count(const struct event_list *list);
const struct perf_event_attr *event_list_attr(const struct event_list *list, size_t index);

/*
 * The index of the counter's group leader: its own, or a lower one. Where all the cores' events
 * fit at once, those of each PMU are one group, so that their ratios hold even if another user
 * makes them take turns. Otherwise each counts alone.
 */
size_t event_list_leader(const struct event_list *list, size_t index);

/* Whether the events of all these lists fit the PMU at once. A NULL ends the lists. */
bool event_lists_fit(const struct event_list *const *lists);

/* Why the first event that cannot be counted cannot; NULL if all can. */
const char *event_list_first_reason(const struct event_list *list);

/*
 * Writes each event's count (scaled if multiplexed, NAN if not counted), and the coverage of those
 * that are estimates. Reasons and labels go to `metrics`, which may be NULL.
 */
void event_list_report(const struct event_list *list, const struct counts *counts,
		       struct event_counts *into, struct metrics *metrics);

/*
 * What to sample on for one name: an attr per core PMU (two on a hybrid CPU), as a GArray of
 * struct perf_event_attr, and a period that suits the event. Each is known to open for counting.
 */
GArray *event_sampling_attrs(const char *name, uint64_t *default_period, GError **error);

/* What one name means here, and why it cannot be counted. Either may be NULL; the caller frees. */
struct event_status {
	char *label;
	char *reason;
};
struct event_status event_status_of(const char *name);

#endif
