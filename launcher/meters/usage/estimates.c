#include "meters/usage/estimates.h"

#include "base/clock.h"

/* To sleep and be woken takes longer than this. */
static const double SHORTEST_WAIT_SECONDS = 2e-6;
/* An entry is overlong from this many times the median. */
static const double OVERLONG = 4;
/* About the time that a reading takes. */
static const double BRIEF_SECONDS = 5e-6;

void enclosing_usage_add(struct enclosing_usage *enclosing, const struct usage *before,
			 const struct usage *after, double elapsed_ns)
{
	struct usage *usage = &enclosing->usage;
	usage->known = (enclosing->elapsed_ns > 0 ? usage->known : UINT32_MAX) & after->known;
	enclosing->elapsed_ns += elapsed_ns;
	for (int which = 0; which < USAGE_VALUES; which++)
		usage->values[which] += usage_growth(before, after, which);
}

void estimates_bound(struct usage_totals *estimate, const struct usage *whole)
{
	for (int which = 0; which < USAGE_VALUES; which++) {
		if (usage_knows(whole, which) && usage_totals_coverage(estimate, which) < 1)
			estimate->values[which] =
				MIN(estimate->values[which], (double)whole->values[which]);
	}
}

/*
 * If the overlong entries have room for all of the thread's sleep, it is taken to lie in them. If
 * they have not, the thread sleeps elsewhere and they may only be slow, so they count as sleep by
 * the share of it that they could explain.
 */
static double sleep_inside(double overlong_ns, double asleep_ns)
{
	return overlong_ns >= asleep_ns ? asleep_ns : overlong_ns * overlong_ns / asleep_ns;
}

static void share_out_switches(double *values, const struct usage *whole, double share)
{
	static const enum usage_value events[] = { USAGE_SWITCHES, USAGE_MIGRATIONS };
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
		if (usage_knows(whole, events[i]))
			values[events[i]] = (double)whole->values[events[i]] * MIN(share, 1);
	}
}

void estimates_place_waits(struct usage_totals *estimate, const struct enclosing_usage *enclosing,
			   const struct latency *entries, double inside_ns)
{
	const struct usage *whole = &enclosing->usage;
	if (entries->count <= 0 || !usage_knows(whole, USAGE_RUNNABLE_NS))
		return;
	double *cpu = &estimate->values[USAGE_CPU_NS],
	       *runnable = &estimate->values[USAGE_RUNNABLE_NS];
	double all_runnable = (double)whole->values[USAGE_RUNNABLE_NS];
	double all_asleep =
		MAX(enclosing->elapsed_ns - (double)whole->values[USAGE_CPU_NS] - all_runnable, 0);

	double median = latency_quantile(entries, 0.5);
	double limit = MAX(OVERLONG * median, (double)clock_ticks(SHORTEST_WAIT_SECONDS));
	double overlong = clock_seconds(latency_excess(entries, limit, median)) * 1e9;
	double asleep = sleep_inside(MAX(overlong - *runnable, 0), all_asleep);
	*cpu = CLAMP(inside_ns - *runnable - asleep, 0, *cpu);
	*runnable = MAX(*runnable, MIN(inside_ns - *cpu - all_asleep, all_runnable));

	if (clock_seconds(median) < BRIEF_SECONDS)
		share_out_switches(estimate->values, whole,
				   MAX(inside_ns - *cpu, 0) / MAX(all_asleep + all_runnable, 1));
}
