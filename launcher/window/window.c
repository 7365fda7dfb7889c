/* The choice of window, its bounds in time, and the timeline. */
#include "window/window.h"

#include "base/clock.h"
#include "window/slot_ownership.h"

struct window *window_new(const struct settings *settings, struct channel *channel,
			  struct tasks *tasks)
{
	struct window *window = g_new(struct window, 1);
	*window = (struct window){
		.settings = settings,
		.channel = channel,
		.tasks = tasks,
		.claimed_slots = g_hash_table_new(NULL, NULL),
		.kind = WINDOW_KIND_WHOLE,
		.weakest_source = SOURCE_COUNT,
		.bounds = { UINT64_MAX, UINT64_MAX },
		.timeline = timeline_new(),
		.activities = g_array_new(false, false, sizeof(struct open_span)),
	};
	return window;
}

void window_free(struct window *window)
{
	g_hash_table_unref(window->claimed_slots);
	g_array_unref(window->timeline);
	g_array_unref(window->activities);
	g_free(window);
}

static bool follows_threads(const struct window *window)
{
	return window->settings->window == WINDOW_THREADS;
}

/* Under --window threads: whether `created_threads` includes this one. */
static bool *counted_as_created(struct thread *thread)
{
	static const struct part_type part = { sizeof(bool), g_free };
	return task_part(&thread->parts, &part);
}

void window_choose(struct window *window, bool has_markers)
{
	const struct settings *settings = window->settings;
	window->channel->shared->markers_mark = false;
	if (settings->function || settings->start_at || settings->stop_at) {
		window->kind = settings->function ? WINDOW_KIND_FUNCTION : WINDOW_KIND_START_STOP;
		window->source = window->weakest_source = SOURCE_MARKS;
	} else if (settings->start_on || settings->stop_on) {
		window->kind = WINDOW_KIND_OUTPUT;
		window->wanted = !settings->start_on;
	} else if (follows_threads(window)) {
		window->kind = WINDOW_KIND_THREADS;
	} else if (settings->window == WINDOW_WHOLE) {
		window->kind = WINDOW_KIND_WHOLE;
		window->wanted = true;
	} else {
		window->channel->shared->markers_mark = true;
		window->weakest_source =
			settings->window == WINDOW_AUTO ? SOURCE_REGIONS : SOURCE_MARKS;
		window->wanted = settings->window == WINDOW_AUTO && !has_markers;
		window->source = window->wanted ? SOURCE_NONE : window->weakest_source;
		window->kind = window->wanted ? WINDOW_KIND_WHOLE : WINDOW_KIND_MARKERS;
	}
}

static bool bounds_cut_a_window(const struct window *window, bool opening)
{
	if (!window->source)
		return window->wanted && !window->lingering_since;
	FOR_EACH_THREAD(thread, &window->tasks->threads) {
		if (window_thread_marks(window, thread) &&
		    (opening || marks_is_inside(window, thread)))
			return true;
	}
	return window->unannounced_activity;
}

/* A thread announces its entry before it makes it, and may wait long for a CPU in between. */
static bool first_entry_is_pending(const struct window *window)
{
	if (!window->source || !window->announced || window->totals.count)
		return false;
	FOR_EACH_THREAD(thread, &window->tasks->threads) {
		if (window_intervals(window, thread, window->now).count)
			return false;
	}
	return true;
}

/* --delay and --duration take effect at the poll that notices them, where counters are read. */
static void move_bounds(struct window *window)
{
	const struct settings *settings = window->settings;
	bool opening = window->bounds.open == UINT64_MAX;
	if (window->now < window_next_deadline(window))
		return;
	if (!opening && window->settings->duration > 0 && first_entry_is_pending(window)) {
		window->duration_ends = 0;
		return;
	}
	*(opening ? &window->bounds.open : &window->bounds.close) = window->now;
	if (!opening || settings->delay > 0)
		window->totals.cut |= bounds_cut_a_window(window, opening);
	window->changed = true;
}

uint64_t window_next_deadline(const struct window *window)
{
	if (window->bounds.open == UINT64_MAX)
		return window->started + clock_ticks(window->settings->delay);
	return window_within_bounds(window) && window->duration_ends ? window->duration_ends
								     : UINT64_MAX;
}

static void window_update(struct window *window, uint64_t time)
{
	struct shared *shared = window->channel->shared;
	bool open = !window->source && window->wanted && window_within_bounds(window);
	window->changed |= timeline_set(window->timeline, open, time);
	if (window->settings->duration > 0 && !window->duration_ends && window_is_open(window))
		window->duration_ends = time + clock_ticks(window->settings->duration);
	shared->bounds_open = window->bounds.open;
	shared->bounds_close = window->bounds.close;
	shared->weakest_source = window->weakest_source;
}

void window_start(struct window *window, uint64_t now)
{
	window->started = window->since = window->now = now;
	window->bounds = (struct time_bounds){ UINT64_MAX, UINT64_MAX };
	window->duration_ends = 0;
	move_bounds(window);
	window_update(window, now);
}

bool window_wants_samples_at_once(const struct window *window)
{
	return window->settings->delay <= 0 && (window->wanted || follows_threads(window));
}

void window_cut_here(struct window *window)
{
	window->totals.cut |= window_within_bounds(window) && bounds_cut_a_window(window, false);
}

void window_start_round(struct window *window, uint64_t now)
{
	FOR_EACH_THREAD(thread, &window->tasks->threads) {
		marks_reset(thread);
		operations_reset(thread);
		slot_ownership_abandon(window, thread);
		*counted_as_created(thread) = false;
	}
	window->created_threads = 0;
	window->wanted &= !follows_threads(window);
	if (window->channel->shared->markers_mark) {
		window->weakest_source = SOURCE_MARKS;
		marks_restart(window, SOURCE_MARKS);
		window->kind = WINDOW_KIND_HARNESS;
	} else {
		marks_restart(window, window->source);
	}
	window->totals = (struct window_totals){ 0 };
	window_start(window, now);
}

void window_poll(struct window *window, uint64_t now)
{
	uint64_t previous = window->now;
	bool was_open = window_is_open(window);
	window->now = now;
	slot_ownership_adopt(window);
	operations_read(window);
	if (window->source)
		marks_poll(window, previous);
	operations_file(window, was_open || window_is_open(window));
	move_bounds(window);
	window_update(window, now);
}

void window_opening(struct window *window, struct thread *thread, enum window_source source,
		    bool first)
{
	if (source < window->weakest_source || source > SOURCE_MARKS)
		return;
	marks_opening(window, thread, source, first);
	window_update(window, window->now);
}

static void want(struct window *window, bool wanted, uint64_t time)
{
	/* A window that would open after --duration has passed counts as cut. */
	window->totals.cut |= wanted && window->bounds.close != UINT64_MAX;
	window->wanted = wanted;
	window_update(window, time);
}

void window_output_says(struct window *window, bool open)
{
	if (open == window->wanted)
		return;
	if (open && window->settings->keep == KEEP_LAST && window_within_bounds(window))
		marks_restart(window, SOURCE_NONE);
	want(window, open, window->now);
}

/* A thread that waits for us at its edges is not running meanwhile, so the edge is now. */
static uint64_t edge_time(const struct window *window, const struct thread *thread, uint64_t time)
{
	return thread->process->agent_table ? window->now : MIN(time, window->now);
}

void window_thread_started(struct window *window, struct thread *thread)
{
	if (!follows_threads(window) || !window->started || thread->tid == thread->process->pid)
		return;
	*counted_as_created(thread) = true;
	window->created_threads++;
	if (window->lingering_since) {
		window->lingering_since = 0;
		window->listener.confirm(window->listener.context);
	}
	want(window, true, edge_time(window, thread, thread->born));
}

void window_thread_ended(struct window *window, struct thread *thread)
{
	marks_thread_ended(window, thread);
	if (*counted_as_created(thread) && window->created_threads &&
	    --window->created_threads == 0) {
		window->lingering_since = edge_time(window, thread, thread->ended);
		window->changed = true;
	}
}

void window_release_slot(struct window *window, struct thread *thread)
{
	marks_reset(thread);
	slot_ownership_release(window, thread);
}

bool window_is_open(const struct window *window)
{
	if (!window->source)
		return timeline_is_open(window->timeline) && !window->lingering_since;
	return window_within_bounds(window) && (window->announced || window->unannounced_activity);
}

bool window_wants_samples(const struct window *window)
{
	const struct process *root = tasks_find_process(window->tasks, window->tasks->root_pid);
	/* Without an agent, the first thread is noticed only after it has started. */
	bool unwarned = follows_threads(window) && !(root && root->agent_table);
	return window_within_bounds(window) &&
	       (window->source ? window->sampling : window->wanted || unwarned);
}
