/*
 * Who is measured when. Markers, regions and hooked functions open windows for their own threads,
 * which the other threads of that process and its descendants follow. All other kinds of window are
 * one timeline that every thread follows. Times are ticks.
 */
#ifndef WINDOW_WINDOW_H
#define WINDOW_WINDOW_H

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
	char stray_end[REGION_NAME_SIZE];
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
	uint64_t since; /* nothing earlier counts */
	uint64_t now;	/* of the last poll */
	bool changed;	/* who is inside has changed; the caller clears it */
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

struct window *window_new(const struct settings *settings, struct channel *channel,
			  struct tasks *tasks);
void window_free(struct window *window);

/* With `has_markers`, `auto` waits for one instead of measuring all meanwhile. */
void window_choose(struct window *window, bool has_markers);
bool window_wants_samples_at_once(const struct window *window);
void window_start(struct window *window, uint64_t now);
/* Starts afresh, for the next round of shumai_run. */
void window_start_round(struct window *window, uint64_t now);

/* Catches up with the slots and the clock. The events below are taken as of this time. */
void window_poll(struct window *window, uint64_t now);
/* When --delay or --duration next needs a poll, or UINT64_MAX. */
uint64_t window_next_deadline(const struct window *window);

/* The agent's messages. `first` says that no other thread of the process is inside. */
void window_opening(struct window *window, struct thread *thread, enum window_source source,
		    bool first);
void window_closed(struct window *window, struct process *process, enum window_source source);
/* Returns the slot, plus 1, that the thread is to carry on in; or 0. */
unsigned window_program_started(struct window *window, struct thread *thread);

void window_output_says(struct window *window, bool open);
void window_thread_started(struct window *window, struct thread *thread);
void window_thread_ended(struct window *window, struct thread *thread);

/* Notes that the launcher stops measuring now, which cuts any window in progress. */
void window_cut_here(struct window *window);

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

/* Whether any thread is inside, or has lately been going in and out. */
bool window_is_open(const struct window *window);
bool window_wants_samples(const struct window *window);

/* Whether it or an ancestor has a thread that marks, or the window is a timeline. */
bool window_covers_process(const struct window *window, struct process *process);
/* Whether the thread is measured by its own marks. */
bool window_thread_marks(const struct window *window, struct thread *thread);

enum whereabouts {
	OUTSIDE,
	INSIDE,
	TENTATIVELY_INSIDE,
	NOT_KNOWN, /* the thread's log has moved on */
};

/* For a time up to the last poll. `region_node` is the thread's innermost region, or 0. */
enum whereabouts window_whereabouts(const struct window *window, struct thread *thread,
				    uint64_t time, unsigned *region_node);

/*
 * Running totals of the time inside, tentative time included, for a time since the poll before the
 * last. They start again from 0 when the thread is forgotten.
 */
double window_followed_ticks(const struct window *window, struct process *process, uint64_t time);
double window_inside_ticks(const struct window *window, struct thread *thread, uint64_t time);

/* A marking thread's windows that count. */
struct interval_stats window_intervals(const struct window *window, struct thread *thread,
				       uint64_t time);
uint64_t window_operations(const struct window *window, struct thread *thread);

/* Adds a thread to the totals, once it has gone or the run is over. */
void window_harvest(struct window *window, struct thread *thread);
/* Lets go of a thread that has gone. */
void window_release_slot(struct window *window, struct thread *thread);

/* From the first open that counts to the last close. */
struct activity window_span(const struct window *window);
/* How often the window opened, and for how many ticks in all. */
uint64_t window_count(const struct window *window);
double window_length(struct window *window);

#endif
