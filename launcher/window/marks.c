#include "window/marks.h"

#include "base/clock.h"
#include "window/operations.h"

enum {
	/* The sampler stays on this long after a window, so that the next need not wait for it. */
	LINGER_MS = 50,
	/* Where windows come and go unannounced, their share of the time is found by probing. */
	PROBES_PER_POLL = 16,
};

struct thread_window {
	bool marks;
	bool superseded; /* under --keep last, by windows that others opened after its end */
	uint64_t entries_seen;
	uint64_t since; /* nothing earlier counts for it */
};

struct process_window {
	GPtrArray *markers; /* its threads that mark */
	bool announced;	    /* it has said that one of them is inside */
	uint64_t announced_since;
	double followed; /* ticks inside, up to the last poll */
	double share;	 /* of the time between the last two polls */
	uint64_t updated;
};

static struct thread_window *thread_window(struct thread *thread)
{
	static const struct part_type thread_part = { sizeof(struct thread_window), g_free };
	return task_part(&thread->parts, &thread_part);
}

static void free_process_window(void *part)
{
	g_ptr_array_unref(((struct process_window *)part)->markers);
	g_free(part);
}

static const struct part_type process_part = { sizeof(struct process_window), free_process_window };

static struct process_window *process_window(struct process *process)
{
	struct process_window *part = task_part(&process->parts, &process_part);
	if (!part->markers) {
		const struct process_window *parent =
			process->parent ? task_part_find(&process->parent->parts, &process_part)
					: NULL;
		part->markers = g_ptr_array_new();
		part->share = parent ? parent->share : 0;
	}
	return part;
}

bool window_thread_marks(const struct window *window, struct thread *thread)
{
	return window->source && thread_window(thread)->marks;
}

bool window_covers_process(const struct window *window, struct process *process)
{
	while (process && !process_window(process)->markers->len)
		process = process->parent;
	return process || !window->source;
}

static void forget(struct window *window, struct thread *thread)
{
	window->listener.forget(window->listener.context, thread);
}

static void set_announced(struct window *window, struct process *process, bool announced)
{
	struct process_window *part = process_window(process);
	if (part->announced == announced)
		return;
	part->announced = announced;
	part->announced_since = window->now;
	window->announced += announced ? 1 : -1;
	window->changed |= window->changed_family && window->changed_family != process->pid;
	window->changed_family = process->pid;
}

static void forget_followers(struct window *window)
{
	struct window_totals *totals = &window->totals;
	FOR_EACH_THREAD(thread, &window->tasks->threads) {
		struct thread_window *part = thread_window(thread);
		process_window(thread->process)->followed = 0;
		part->superseded = part->marks && thread->ended;
		if (!part->marks || part->superseded) {
			part->since = window->now;
			operations_forget(window, thread);
			forget(window, thread);
		}
	}
	forget(window, NULL);
	g_array_set_size(window->activities, 0);
	totals->count = 0;
	totals->early.operations += totals->reported.operations;
	totals->early.reports += totals->reported.reports;
	totals->reported = (struct reported){ 0 };
	if (window->settings->keep == KEEP_LAST)
		totals->early = totals->reported;
}

void marks_restart(struct window *window, enum window_source source)
{
	FOR_EACH_THREAD(thread, &window->tasks->threads) {
		thread_window(thread)->marks = false;
		thread_window(thread)->entries_seen = 0;
		g_ptr_array_set_size(process_window(thread->process)->markers, 0);
		set_announced(window, thread->process, false);
	}
	window->source = source;
	window->since = window->now;
	window->lingering_since = 0;
	window->has_opened = false;
	g_array_set_size(window->timeline, 0);
	forget_followers(window);
	window->changed = true;
}

static void start_marking(struct window *window, struct thread *thread)
{
	struct thread_window *part = thread_window(thread);
	if (part->marks)
		return;
	part->marks = true;
	part->since = 0;
	g_ptr_array_add(process_window(thread->process)->markers, thread);
	forget(window, thread);
}

bool window_may_forget_alone(const struct window *window, struct thread *thread)
{
	return window->source &&
	       (window->settings->keep == KEEP_LAST || !thread_window(thread)->marks);
}

static void note_entries(struct window *window, struct thread *thread, uint64_t entries)
{
	struct thread_window *part = thread_window(thread);
	if (entries <= part->entries_seen)
		return;
	part->entries_seen = entries;
	if (window->settings->keep == KEEP_LAST && entries > 1) {
		forget(window, thread);
		forget_followers(window);
	}
}

static void arm(struct window *window)
{
	window->armed = window->sampling = true;
	window->last_activity = window->now;
}

static void take_source(struct window *window, enum window_source source)
{
	if (source > window->source) {
		/* The duration was counted from a window that was not the one. */
		window->bounds.close = UINT64_MAX;
		window->duration_ends = 0;
		window->totals.cut = false;
		marks_restart(window, source);
	}
	if (window->weakest_source == SOURCE_REGIONS)
		window->kind = source == SOURCE_MARKS ? WINDOW_KIND_MARKERS : WINDOW_KIND_REGIONS;
	window->weakest_source = source;
}

void marks_opening(struct window *window, struct thread *thread, enum window_source source,
		   bool first)
{
	take_source(window, source);
	start_marking(window, thread);
	window->totals.cut |= window->bounds.close != UINT64_MAX;
	if (thread->slot && window->bounds.close == UINT64_MAX)
		note_entries(
			window, thread,
			slot_intervals(thread->slot, source, window->bounds, window->now).count +
				1);
	if (first)
		set_announced(window, thread->process, true);
	window->missed_last_opening = false;
	arm(window);
}

void window_closed(struct window *window, struct process *process, enum window_source source)
{
	if (source != window->source)
		return;
	set_announced(window, process, false);
	window->unannounced_activity = false;
}

unsigned window_program_started(struct window *window, struct thread *thread)
{
	if (!thread->slot || !thread->slot->marks.opened_at)
		set_announced(window, thread->process, false);
	return thread->slot ? thread->slot_index + 1 : 0;
}

bool marks_is_inside(const struct window *window, const struct thread *thread)
{
	return !thread->ended && thread->slot &&
	       slot_intervals(thread->slot, window->source, window->bounds, window->now).open;
}

void marks_reset(struct thread *thread)
{
	g_ptr_array_remove_fast(process_window(thread->process)->markers, thread);
	*thread_window(thread) = (struct thread_window){ 0 };
}

/* A thread that is killed inside sends no message, so the last marker's end closes the window. */
void marks_thread_ended(struct window *window, struct thread *thread)
{
	const struct process_window *part = process_window(thread->process);
	if (!window_thread_marks(window, thread))
		return;
	for (guint i = 0; i < part->markers->len; i++) {
		if (!((const struct thread *)part->markers->pdata[i])->ended)
			return;
	}
	set_announced(window, thread->process, false);
}

static enum whereabouts own_whereabouts(const struct window *window, const struct thread *thread,
					uint64_t time)
{
	unsigned state = 0;
	if (thread->slot && !slot_state_at(thread->slot, window->channel->epoch, time, &state))
		return NOT_KNOWN;
	return state_is_inside(state, window->source) ? INSIDE : OUTSIDE;
}

static enum whereabouts followed_whereabouts(const struct window *window, struct process *process,
					     uint64_t time)
{
	enum whereabouts found = OUTSIDE;
	for (; process; process = process->parent) {
		const struct process_window *part = process_window(process);
		if (part->announced && part->announced_since <= time)
			return INSIDE;
		for (guint i = 0; i < part->markers->len; i++) {
			const struct thread *marker = part->markers->pdata[i];
			if (marker->ended && marker->ended < time)
				continue;
			enum whereabouts its = own_whereabouts(window, marker, time);
			if (its == INSIDE)
				return INSIDE;
			found = its == NOT_KNOWN ? NOT_KNOWN : found;
		}
	}
	return found;
}

enum whereabouts window_whereabouts(const struct window *window, struct thread *thread,
				    uint64_t time, unsigned *region_node)
{
	unsigned state = 0;
	if (thread->slot)
		slot_state_at(thread->slot, window->channel->epoch, time, &state);
	*region_node = state >> STATE_REGION_SHIFT;
	if (time < MAX(window->since, thread_window(thread)->since) || time < window->bounds.open ||
	    time >= window->bounds.close)
		return OUTSIDE;
	if (!window->source && !timeline_contains(window->timeline, time))
		return OUTSIDE;
	if (!window->source)
		return window->lingering_since && time > window->lingering_since
			       ? TENTATIVELY_INSIDE
			       : INSIDE;
	if (!window_thread_marks(window, thread))
		return followed_whereabouts(window, thread->process, time);
	if (window->settings->keep == KEEP_LAST &&
	    time < window_intervals(window, thread, window->now).first_open)
		return OUTSIDE;
	return own_whereabouts(window, thread, time);
}

static void update_followed(struct window *window, struct process *process, uint64_t previous)
{
	struct process_window *part = process_window(process);
	if (part->updated == window->now)
		return;
	double length = (double)(window->now - previous);
	double offset = g_random_double();
	int inside = 0, known = 0;
	bool counts = previous >= window->bounds.open && previous < window->bounds.close;
	for (int probe = 0; counts && probe < PROBES_PER_POLL; probe++) {
		uint64_t time = previous + (uint64_t)(length * (probe + offset) / PROBES_PER_POLL);
		enum whereabouts whereabouts = followed_whereabouts(window, process, time);
		inside += whereabouts == INSIDE;
		known += whereabouts != NOT_KNOWN;
	}
	part->share = known ? (double)inside / known : 0;
	part->followed += part->share * length;
	part->updated = window->now;
}

/* Returns whether the thread is inside, or has been since the last poll. */
static bool poll_thread(struct window *window, struct thread *thread)
{
	if (!thread->slot || !slot_has_marked(thread->slot, window->source))
		return false;
	start_marking(window, thread);
	struct interval_stats intervals =
		slot_intervals(thread->slot, window->source, window->bounds, window->now);
	bool entered = intervals.count > thread_window(thread)->entries_seen;
	window->missed_last_opening |=
		entered && intervals.count > 1 && window->settings->keep == KEEP_LAST;
	note_entries(window, thread, intervals.count);
	return entered || (intervals.open && !thread->ended);
}

/* Sampling outlasts `armed` by a poll: a thread that saw the flag may log its entry late. */
static void disarm_when_idle(struct window *window)
{
	window->sampling = window->armed;
	if (window->now - window->last_activity > clock_ticks(LINGER_MS / 1e3))
		window->armed = false;
}

void marks_poll(struct window *window, uint64_t previous_poll)
{
	bool was_active = window->unannounced_activity, active = window->announced;
	window->unannounced_activity = false;
	FOR_EACH_THREAD(thread, &window->tasks->threads) {
		if (!poll_thread(window, thread))
			continue;
		active = true;
		window->unannounced_activity |= !process_window(thread->process)->announced;
	}
	FOR_EACH_THREAD(thread, &window->tasks->threads)
		update_followed(window, thread->process, previous_poll);
	window->changed |= was_active && !active;
	if (active)
		arm(window);
	else
		disarm_when_idle(window);
}

double window_followed_ticks(const struct window *window, struct process *process, uint64_t time)
{
	if (!window->source)
		return (double)timeline_length(window->timeline, time);
	const struct process_window *part = process_window(process);
	return part->followed - part->share * (double)(int64_t)(window->now - time);
}

struct interval_stats window_intervals(const struct window *window, struct thread *thread,
				       uint64_t time)
{
	if (!thread->slot || thread_window(thread)->superseded)
		return (struct interval_stats){ 0 };
	uint64_t until = thread->ended ? MIN(thread->ended, time) : time;
	struct interval_stats intervals =
		slot_intervals(thread->slot, window->source, window->bounds, until);
	if (window->settings->keep == KEEP_LAST && intervals.count) {
		intervals.count = 1;
		intervals.first_open = intervals.last_open;
		intervals.inside = intervals.last_close - intervals.last_open;
	}
	return intervals;
}

double window_inside_ticks(const struct window *window, struct thread *thread, uint64_t time)
{
	if (window_thread_marks(window, thread))
		return (double)window_intervals(window, thread, time).inside;
	return window_followed_ticks(window, thread->process, time);
}
