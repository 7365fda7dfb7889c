/* The state of a run's window. window.h has its rules. */
#ifndef WINDOW_STATE_H
#define WINDOW_STATE_H

#include "model/model.h"
#include "plan/plan.h"
#include "target/channel.h"
#include "target/tasks.h"
#include "window/slots.h"
#include "window/timeline.h"

struct window_listener {
	/* What was gathered for this thread (NULL: for all harvested) was not the window. */
	void (*forget)(void *context, struct thread *thread);
	/* What was gathered as tentative belongs to the window. */
	void (*confirm)(void *context);
	void *context;
};

enum {
	/* Fewer reports are sums, and when they came says little about when the work was done. */
	FEWEST_RUNNING_REPORTS = 20
};

/* What was reported by shumai_add_ops. */
struct reported {
	uint64_t operations;
	uint64_t reports;
};

/* Summed over the threads that have been harvested. */
struct window_totals {
	uint64_t count;
	uint64_t mismatches;
	struct reported reported;
	struct reported early; /* by threads that reported only before the first window */
	char stray_ends[STRAY_ENDS][REGION_NAME_SIZE];
	uint64_t regions_dropped;
	struct reported all; /* whether it counts or not */
	bool followers_reported;
	bool cut;
	bool damaged; /* a slot held what cannot be */
};

struct window {
	const struct settings *settings;
	struct channel *channel;
	struct tasks *tasks;
	struct window_listener listener;
	GHashTable *claimed_slots; /* index to thread; to NULL if the slot only waits to be left */
	unsigned highest_slot;

	enum window_kind kind;
	enum window_source source; /* SOURCE_NONE: the timeline */
	enum window_source weakest_source;
	uint64_t started;
	uint64_t since;	      /* nothing earlier counts */
	uint64_t now;	      /* of the last poll */
	bool changed;	      /* who is inside has changed; the caller clears it */
	pid_t changed_family; /* the same, but only in this process and its descendants; or 0 */
	bool has_opened;
	bool missed_last_opening; /* under --keep last: the followers were not read at it */
	struct time_bounds bounds;
	uint64_t duration_ends;
	uint64_t stalled;	   /* for which we held up the target's first process in this run */
	uint64_t stalled_at_start; /* the part of that before its exit message */

	GArray *timeline;
	bool wanted;		  /* by the timeline's own source, whatever the time bounds say */
	unsigned created_threads; /* that are alive */
	uint64_t lingering_since; /* after the last thread's end, in case another starts */

	unsigned announced; /* processes that have said that they are inside */
	bool unannounced_activity;
	uint64_t last_activity;
	bool armed;    /* threads may open windows without waiting for the launcher */
	bool sampling; /* follows `armed` one poll later */

	GArray *activities; /* of the harvested threads that marked */
	struct window_totals totals;
};

/* Whether --delay has passed, and --duration has not. */
static inline bool window_within_bounds(const struct window *window)
{
	return window->bounds.open != UINT64_MAX && window->bounds.close == UINT64_MAX;
}

/* Whether the window is the whole run, uncut. */
static inline bool window_is_whole(const struct window *window)
{
	return window->kind == WINDOW_KIND_WHOLE && !window->totals.cut;
}

#endif
