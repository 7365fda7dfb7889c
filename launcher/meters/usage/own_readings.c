#include "meters/usage/own_readings.h"

#include "base/clock.h"

struct own_reading {
	const struct window *window;
	struct interval_stats intervals;
	struct usage_totals totals;
	uint64_t unread;
};

static void add_own_tally(const struct tally *tally, void *context)
{
	struct own_reading *own = context;
	struct interval_stats intervals =
		tally_intervals(tally, own->window->bounds, own->intervals.last_close);
	bool read = true;
	if (own->window->settings->keep == KEEP_ALL)
		read = usage_totals_add_tally(&own->totals, tally, &intervals);
	else if (intervals.count && intervals.last_open == own->intervals.last_open)
		read = usage_totals_add_last_entry(&own->totals, tally);
	own->unread += read ? 0 : intervals.inside;
}

static void add_latency(const struct tally *tally, void *latency)
{
	latency_add(latency, tally);
}

/* A thread that ended unread is taken to have gone on as it did until its last reading. */
static struct enclosing_usage until_the_end(struct enclosing_usage enclosing, double unread_ns,
					    double inside_ns)
{
	double scale = inside_ns / (inside_ns - unread_ns);
	for (int which = 0; which < USAGE_VALUES; which++)
		enclosing.usage.values[which] =
			(uint64_t)((double)enclosing.usage.values[which] * scale);
	enclosing.elapsed_ns *= scale;
	return enclosing;
}

static void correct_estimates(const struct own_reading *own, const struct thread *thread,
			      const struct usage_totals *outside,
			      const struct enclosing_usage *enclosing, struct thread_share *share)
{
	struct enclosing_usage whole = { 0 };
	if (outside->cpu_ns > 0 && share->unread_ns < share->inside_ns / 2)
		whole = until_the_end(*enclosing, share->unread_ns, share->inside_ns);
	estimates_bound(&share->totals, &whole.usage);
	usage_totals_take_waiting_from(&share->totals, outside, share->inside_ns,
				       own->intervals.count);
	struct latency entries = { 0 };
	if (own->window->settings->keep == KEEP_ALL)
		slot_each_tally(thread->slot, own->window->source, add_latency, &entries);
	estimates_place_waits(&share->totals, &whole, &entries, share->inside_ns);
}

void own_readings_prefer(const struct window *window, struct thread *thread,
			 const struct enclosing_usage *enclosing,
			 const struct marker_counts *outside_counts, struct thread_share *share)
{
	struct own_reading own = { window, window_intervals(window, thread, window->now) };
	struct usage_totals outside = share->totals;
	share->inside_ns = clock_seconds((double)own.intervals.inside) * 1e9;
	if (!own.intervals.count)
		return;
	slot_each_tally(thread->slot, window->source, add_own_tally, &own);
	bool own_is_exact = !own.unread && usage_totals_coverage(&own.totals, USAGE_CPU_NS) == 1;
	bool outside_is_exact = share->unread_ns < share->inside_ns / 100 &&
				usage_totals_coverage(&outside, USAGE_CPU_NS) == 1;
	if (!own_is_exact && (outside_is_exact || own.unread > own.intervals.inside / 100))
		return;
	share->totals = own.totals;
	if (!own_is_exact)
		correct_estimates(&own, thread, &outside, enclosing, share);
	share->unread_ns = 0;
	if (outside_counts && outside.counter_coverage.known > 0) {
		double cpu = share->totals.values[USAGE_CPU_NS];
		marker_counts_estimate(outside_counts, cpu / MAX(share->inside_ns, 1),
				       &share->totals);
		double scale = own.totals.cpu_ns / outside.cpu_ns;
		share->totals.counter_coverage =
			(struct cpu_coverage){ outside.counter_coverage.known * scale,
					       outside.counter_coverage.exact * scale };
	}
}
