/* The window's own figures: how many entries, and how long. */
#include <math.h>

#include "base/clock.h"
#include "window/parts.h"

static void add_latency(const struct tally *tally, void *latency)
{
	latency_add(latency, tally);
}

static bool is_possible(const struct window *window, const struct interval_stats *intervals)
{
	uint64_t latest = clock_now();
	return intervals->first_open >= window->channel->epoch && intervals->last_close <= latest &&
	       intervals->first_open <= intervals->last_close &&
	       intervals->inside <= latest - window->channel->epoch &&
	       intervals->count <= latest - window->channel->epoch;
}

void window_harvest(struct window *window, struct thread *thread)
{
	struct window_totals *totals = &window->totals;
	if (!thread->slot)
		return;
	operations_harvest(window, thread);
	totals->mismatches += thread->slot->mismatches;
	if (thread->slot->stray_end[0])
		memcpy(totals->stray_end, thread->slot->stray_end, REGION_NAME_SIZE - 1);
	totals->regions_dropped += thread->slot->regions_dropped;

	struct interval_stats intervals = window_intervals(window, thread, window->now);
	if (!window_thread_marks(window, thread) || !intervals.count)
		return;
	if (!is_possible(window, &intervals)) {
		totals->damaged = true;
		return;
	}
	struct activity activity = { intervals.first_open, intervals.last_close, intervals.inside };
	g_array_append_val(window->activities, activity);
	totals->count += intervals.count;
	totals->mismatches +=
		intervals.open && thread->ended && window->channel->shared->markers_mark;
	if (window->settings->keep == KEEP_ALL)
		slot_each_tally(thread->slot, window->source, add_latency, &totals->latency);
}

struct activity window_span(const struct window *window)
{
	struct activity span = { window->now, 0, 0 };
	const GArray *timeline = window->timeline;
	if (timeline->len) {
		span.first_open = g_array_index(timeline, struct interval, 0).from;
		span.last_close =
			MIN(g_array_index(timeline, struct interval, timeline->len - 1).to,
			    window->lingering_since ? window->lingering_since : window->now);
	}
	for (guint i = 0; i < window->activities->len; i++) {
		const struct activity *thread =
			&g_array_index(window->activities, struct activity, i);
		span.first_open = MIN(span.first_open, thread->first_open);
		span.last_close = MAX(span.last_close, thread->last_close);
	}
	span.last_close = MAX(span.last_close, span.first_open);
	return span;
}

static double length_in_ticks(struct window *window, uint64_t stalled)
{
	if (window->source)
		return activities_length(window->activities);
	uint64_t end = window->lingering_since ? window->lingering_since : window->now;
	uint64_t length = timeline_length(window->timeline, end);
	bool is_whole = g_str_equal(window->kind, "whole") && !window->totals.cut;
	return (double)(is_whole && stalled < length ? length - stalled : length);
}

static void warn(const struct window *window, double cost, cJSON *run)
{
	const struct window_totals *totals = &window->totals;
	double median = clock_seconds(latency_quantile(&totals->latency, 0.5));
	int frequency = window->settings->frequency;
	if (totals->mismatches)
		json_warn(run,
			  "some begins and ends had no partner on their own thread: a lone end "
			  "does nothing, and an open window closes with its thread");
	if (totals->stray_end[0])
		json_warn(run, "the region \"%s\" was ended where it was not open",
			  totals->stray_end);
	if (totals->latency.count > 0 && median < 10 * cost)
		json_warn(run,
			  "the windows are so short that the markers' own cost is over a tenth "
			  "of them; mark a batch of operations instead");
	if (totals->latency.count > 1 && frequency && median < 1.0 / frequency)
		json_warn(run, "the windows are shorter than the sampling period: the flamegraph "
			       "describes them together, not any one");
}

bool window_report(struct window *window, uint64_t stalled, cJSON *run)
{
	const struct window_totals *totals = &window->totals;
	uint64_t count = window->source ? totals->count : window->timeline->len;
	double seconds = clock_seconds(length_in_ticks(window, stalled));
	double cost = clock_seconds((double)window->channel->shared->thousand_pairs_ticks / 1000);

	cJSON *figures = json_object(run, "window");
	json_set_text(figures, "kind", window->kind);
	json_set_number(figures, "count", (double)count);
	json_set_number(figures, "seconds", count ? seconds : NAN);
	bool lasted_as_told = g_str_equal(window->kind, "harness") && !totals->all.reports;
	json_set(figures, "cut", cJSON_CreateBool(totals->cut || lasted_as_told));
	json_set_number(figures, "mismatches", (double)totals->mismatches);
	latency_report(&totals->latency, figures);
	if (cost > 0)
		json_set_number(figures, "marker_cost", cost);
	operations_report(window, run);
	warn(window, cost, run);
	return count > 0;
}
