#include "meters/usage/marker_counts.h"

#include "base/clock.h"

void marker_counts_add(struct marker_counts *counts, const struct window *window,
		       const struct thread *thread, const struct timed_reading *last,
		       const struct timed_reading *now)
{
	struct interval_stats intervals = { 0 };
	if (thread->slot)
		intervals = slot_intervals(thread->slot, window->source, window->bounds, now->time);
	bool is_enclosed = counts->entry && counts->entry == intervals.count &&
			   (intervals.open || thread->waits_after_closing);
	counts->entry = thread->waits_before_opening ? intervals.count + 1
			: intervals.open	     ? intervals.count
						     : 0;
	if (now->inside <= last->inside || !last->reading.counted || !now->reading.counted)
		return;
	usage_totals_add_change(is_enclosed ? &counts->enclosed : &counts->mixed, &last->reading,
				&now->reading, 1);
	if (!is_enclosed)
		counts->mixed_inside_ns += clock_seconds(now->inside - last->inside) * 1e9;
}

void marker_counts_estimate(const struct marker_counts *counts, double on_cpu,
			    struct usage_totals *sum)
{
	double share = MIN(on_cpu * counts->mixed_inside_ns / MAX(counts->mixed.cpu_ns, 1), 1);
	for (int i = 0; i < MAX_COUNTERS; i++) {
		const struct count *whole = &counts->enclosed.counters[i],
				   *part = &counts->mixed.counters[i];
		sum->counters[i] =
			(struct count){ .value = whole->value + part->value * share,
					.enabled = whole->enabled + part->enabled * share,
					.running = whole->running + part->running * share };
	}
}
