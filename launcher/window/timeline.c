#include "window/timeline.h"

#include "base/clock.h"

GArray *timeline_new(void)
{
	return g_array_new(false, false, sizeof(struct interval));
}

static struct interval *last_of(const GArray *timeline)
{
	return timeline->len ? &g_array_index(timeline, struct interval, timeline->len - 1) : NULL;
}

bool timeline_is_open(const GArray *timeline)
{
	return timeline->len && last_of(timeline)->to == UINT64_MAX;
}

bool timeline_set(GArray *timeline, bool open, uint64_t time)
{
	struct interval *last = last_of(timeline);
	if (open == timeline_is_open(timeline))
		return false;
	if (!open) {
		last->to = MAX(time, last->from);
		return true;
	}
	struct interval next = { time, UINT64_MAX, 0 };
	if (last) {
		next.from = MAX(time, last->to);
		next.before = last->before + (last->to - last->from);
	}
	g_array_append_val(timeline, next);
	return true;
}

/* The search starts from the end, since the times asked about are recent. */
static const struct interval *latest_begun(const GArray *timeline, uint64_t time)
{
	for (guint i = timeline->len; i-- > 0;) {
		if (g_array_index(timeline, struct interval, i).from <= time)
			return &g_array_index(timeline, struct interval, i);
	}
	return NULL;
}

bool timeline_contains(const GArray *timeline, uint64_t time)
{
	const struct interval *interval = latest_begun(timeline, time);
	return interval && time < interval->to;
}

uint64_t timeline_length(const GArray *timeline, uint64_t time)
{
	const struct interval *interval = latest_begun(timeline, time);
	return interval ? interval->before + (MIN(time, interval->to) - interval->from) : 0;
}

static int earlier_first(const void *a, const void *b)
{
	return clock_order(((const struct open_span *)a)->first_open,
			   ((const struct open_span *)b)->first_open);
}

double activities_length(GArray *activities)
{
	double any_active = 0, active = 0, inside = 0, longest = 0;
	uint64_t reached = 0;
	g_array_sort(activities, earlier_first);
	for (guint i = 0; i < activities->len; i++) {
		const struct open_span *thread = &g_array_index(activities, struct open_span, i);
		uint64_t from = MAX(thread->first_open, reached);
		reached = MAX(reached, thread->last_close);
		any_active += reached > from ? (double)(reached - from) : 0;
		active += (double)(thread->last_close - thread->first_open);
		inside += (double)thread->inside;
		longest = MAX(longest, (double)thread->inside);
	}
	return active > 0 ? MAX(any_active * inside / active, longest) : 0;
}
