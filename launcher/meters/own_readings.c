#include "meters/own_readings.h"

#include "base/clock.h"

struct own_reading {
	const struct window *window;
	struct visits visits;
	struct amounts amounts;
	uint64_t unread;
};

static void add_own_tally(const struct tally *tally, void *context)
{
	struct own_reading *own = context;
	struct visits visits = tally_visits(tally, own->window->gate, own->visits.last_close);
	bool read = true;
	if (own->window->settings->keep == KEEP_ALL)
		read = amounts_add_tally(&own->amounts, tally, &visits);
	else if (visits.count && visits.last_open == own->visits.last_open)
		read = amounts_add_last_entry(&own->amounts, tally);
	own->unread += read ? 0 : visits.inside;
}

void own_readings_prefer(const struct window *window, struct thread *thread, double most_cpu_ns,
			 const struct marker_counts *outside_counts, struct thread_share *share)
{
	struct own_reading own = { window, window_visits(window, thread, window->now) };
	struct amounts outside = share->amounts;
	share->inside_ns = clock_seconds((double)own.visits.inside) * 1e9;
	if (!own.visits.count)
		return;
	slot_each_tally(thread->slot, window->track, add_own_tally, &own);
	bool own_is_exact = !own.unread && amounts_coverage(&own.amounts, USAGE_CPU_NS) == 1;
	bool outside_is_exact = share->unread_ns < share->inside_ns / 100 &&
				amounts_coverage(&outside, USAGE_CPU_NS) == 1;
	if (!own_is_exact && (outside_is_exact || own.unread > own.visits.inside / 100))
		return;
	share->amounts = own.amounts;
	/* One slow entry that stands for many can make the estimate more than the thread used. */
	double *cpu = &share->amounts.values[USAGE_CPU_NS];
	if (!own_is_exact && share->unread_ns <= 0 && outside.cpu_ns > 0)
		*cpu = MIN(*cpu, most_cpu_ns);
	share->unread_ns = 0;
	if (!own_is_exact)
		amounts_take_waiting_from(&share->amounts, &outside, share->inside_ns,
					  own.visits.count);
	if (outside_counts && outside.counter_basis.known > 0) {
		marker_counts_estimate(outside_counts, *cpu / MAX(share->inside_ns, 1),
				       &share->amounts);
		double scale = own.amounts.cpu_ns / outside.cpu_ns;
		share->amounts.counter_basis =
			(struct basis){ outside.counter_basis.known * scale,
					outside.counter_basis.exact * scale };
	}
}
