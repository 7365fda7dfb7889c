/* The sums over harvested threads: how many entries, and how long. */
#include "base/clock.h"
#include "window/window.h"

static bool is_possible(const struct window *window, const struct interval_stats *intervals)
{
	uint64_t latest = clock_now();
	return intervals->first_open >= window->channel->epoch && intervals->last_close <= latest &&
	       intervals->first_open <= intervals->last_close &&
	       intervals->inside <= latest - window->channel->epoch &&
	       intervals->count <= latest - window->channel->epoch;
}

/* The name lies in the target's memory, and need not end. */
static void add_stray_end(struct window_totals *totals, const char *name)
{
	for (int i = 0; i < STRAY_ENDS; i++) {
		char *known = totals->stray_ends[i];
		if (!known[0])
			memcpy(known, name, REGION_NAME_SIZE - 1);
		if (strncmp(known, name, REGION_NAME_SIZE - 1) == 0)
			return;
	}
}

void window_harvest(struct window *window, struct thread *thread)
{
	struct window_totals *totals = &window->totals;
	if (!thread->slot)
		return;
	operations_harvest(window, thread, window_thread_marks(window, thread));
	totals->mismatches += thread->slot->mismatches;
	for (int i = 0; i < STRAY_ENDS && thread->slot->stray_ends[i][0]; i++)
		add_stray_end(totals, thread->slot->stray_ends[i]);
	totals->regions_dropped += thread->slot->regions_dropped;

	struct interval_stats intervals = window_intervals(window, thread, window->now);
	if (!window_thread_marks(window, thread) || !intervals.count)
		return;
	if (!is_possible(window, &intervals)) {
		totals->damaged = true;
		return;
	}
	struct open_span activity = { intervals.first_open, intervals.last_close,
				      intervals.inside };
	g_array_append_val(window->activities, activity);
	totals->count += intervals.count;
	totals->mismatches +=
		intervals.open && thread->ended && window->channel->shared->markers_mark;
}

struct open_span window_span(const struct window *window)
{
	struct open_span span = { window->now, 0, 0 };
	const GArray *timeline = window->timeline;
	if (timeline->len) {
		span.first_open = g_array_index(timeline, struct interval, 0).from;
		span.last_close =
			MIN(g_array_index(timeline, struct interval, timeline->len - 1).to,
			    window->lingering_since ? window->lingering_since : window->now);
	}
	for (guint i = 0; i < window->activities->len; i++) {
		const struct open_span *thread =
			&g_array_index(window->activities, struct open_span, i);
		span.first_open = MIN(span.first_open, thread->first_open);
		span.last_close = MAX(span.last_close, thread->last_close);
	}
	span.last_close = MAX(span.last_close, span.first_open);
	return span;
}

double window_length(struct window *window)
{
	if (window->source)
		return activities_length(window->activities);
	uint64_t end = window->lingering_since ? window->lingering_since : window->now;
	uint64_t length = timeline_length(window->timeline, end);
	uint64_t stalled = window->stalled;
	return (double)(window_is_whole(window) && stalled < length ? length - stalled : length);
}

uint64_t window_count(const struct window *window)
{
	return window->source ? window->totals.count : window->timeline->len;
}
