#include "meters/usage/totals.h"

#include <math.h>

#include "base/clock.h"

G_STATIC_ASSERT((int)MAX_COUNTERS == (int)SHARED_COUNTERS);

/* A value of which less than this share is estimated counts as exact. */
static const double NEGLIGIBLE = 0.005;
static const double LEAST_CPU_NS = 1;
/* The most that reading adds to an entry, which then runs with colder caches than the rest. */
static const double MOST_ADDED_BY_READING_NS = 2000;

static void add_coverage(struct cpu_coverage *sum, double known, double exact)
{
	sum->known += known;
	sum->exact += exact;
}

static void add_count(struct count *sum, double value, double enabled, double running, double scale)
{
	sum->value += value * scale;
	sum->enabled += enabled * scale;
	sum->running += running * scale;
}

void usage_totals_add(struct usage_totals *sum, const struct usage_totals *more)
{
	sum->cpu_ns += more->cpu_ns;
	for (int which = 0; which < USAGE_VALUES; which++) {
		sum->values[which] += more->values[which];
		add_coverage(&sum->coverages[which], more->coverages[which].known,
			     more->coverages[which].exact);
	}
	for (int i = 0; i < MAX_COUNTERS; i++) {
		const struct count *count = &more->counters[i];
		add_count(&sum->counters[i], count->value, count->enabled, count->running, 1);
	}
	add_coverage(&sum->counter_coverage, more->counter_coverage.known,
		     more->counter_coverage.exact);
}

static double growth(uint64_t before, uint64_t after)
{
	return (double)count_growth(before, after);
}

void usage_totals_add_change(struct usage_totals *sum, const struct reading *before,
			     const struct reading *after, double share)
{
	const uint64_t *from = before->usage.values, *to = after->usage.values;
	if (share <= 0)
		return;
	double cpu = growth(from[USAGE_CPU_NS], to[USAGE_CPU_NS]) * share + LEAST_CPU_NS;
	double exact = cpu * share;
	sum->cpu_ns += cpu;
	for (int which = 0; which < USAGE_VALUES; which++) {
		if (!usage_knows(&before->usage, which) || !usage_knows(&after->usage, which))
			continue;
		sum->values[which] += growth(from[which], to[which]) * share;
		add_coverage(&sum->coverages[which], cpu, exact);
	}
	if (!before->counted || !after->counted)
		return;
	for (int i = 0; i < MAX_COUNTERS; i++) {
		const struct raw_count *start = &before->counters[i], *end = &after->counters[i];
		add_count(&sum->counters[i], growth(start->value, end->value),
			  growth(start->enabled, end->enabled),
			  growth(start->running, end->running), share);
	}
	add_coverage(&sum->counter_coverage, cpu, exact);
}

/* Readings are scaled up by entries, since one preemption would skew a scale by time. */
static double scale_of(const struct coverage *coverage, const struct interval_stats *intervals)
{
	return coverage->entries ? (double)intervals->count / (double)coverage->entries : 0;
}

static double share_read(const struct coverage *coverage, const struct interval_stats *intervals)
{
	return MIN((double)coverage->ticks / (double)MAX(intervals->inside, 1), 1);
}

bool usage_totals_add_tally(struct usage_totals *sum, const struct tally *tally,
			    const struct interval_stats *intervals)
{
	const uint64_t *values = tally->sum.usage.values;
	double cpu_scale = scale_of(&tally->usage_coverage[USAGE_CPU_NS], intervals);
	if (cpu_scale <= 0)
		return false;
	/* An entry that is read runs slower than the rest, so scaling may overshoot. */
	double inside_ns = clock_seconds((double)intervals->inside) * 1e9;
	cpu_scale = MIN(cpu_scale, MAX(inside_ns / (double)MAX(values[USAGE_CPU_NS], 1), 1));
	double cpu = (double)values[USAGE_CPU_NS] * cpu_scale + LEAST_CPU_NS;
	double most_runnable = sum->values[USAGE_RUNNABLE_NS] + MAX(inside_ns - cpu, 0);
	sum->cpu_ns += cpu;
	for (int which = 0; which < USAGE_VALUES; which++) {
		const struct coverage *coverage = &tally->usage_coverage[which];
		double scale = which == USAGE_CPU_NS ? cpu_scale : scale_of(coverage, intervals);
		sum->values[which] += (double)values[which] * scale;
		if (scale > 0)
			add_coverage(&sum->coverages[which], cpu,
				     cpu * share_read(coverage, intervals));
	}
	sum->values[USAGE_RUNNABLE_NS] = MIN(sum->values[USAGE_RUNNABLE_NS], most_runnable);
	double scale = scale_of(&tally->counter_coverage, intervals);
	for (int i = 0; scale > 0 && i < MAX_COUNTERS; i++) {
		const struct raw_count *count = &tally->sum.counters[i];
		add_count(&sum->counters[i], (double)count->value, (double)count->enabled,
			  (double)count->running, scale);
	}
	if (scale > 0)
		add_coverage(&sum->counter_coverage, cpu,
			     cpu * share_read(&tally->counter_coverage, intervals));
	return true;
}

bool usage_totals_add_last_entry(struct usage_totals *sum, const struct tally *tally)
{
	static const struct reading nothing = { .usage.known = UINT32_MAX, .counted = true };
	if (!tally->count || tally->last_read != tally->count || tally->opened_at)
		return false;
	struct reading change = tally->last;
	usage_totals_add_change(sum, &nothing, &change, 1);
	return true;
}

void usage_totals_take_waiting_from(struct usage_totals *sum, const struct usage_totals *outside,
				    double inside_ns, uint64_t entries)
{
	double runnable = usage_totals_value(outside, USAGE_RUNNABLE_NS);
	if (isnan(runnable))
		return;
	/* The thread may do most of its waiting between the entries, so their own time prevails. */
	double *cpu = &sum->values[USAGE_CPU_NS];
	double least_cpu = MAX(*cpu - (double)entries * MOST_ADDED_BY_READING_NS, 0);
	*cpu = CLAMP(inside_ns - runnable, least_cpu, *cpu);
	sum->values[USAGE_RUNNABLE_NS] = CLAMP(inside_ns - *cpu, 0, runnable);
}

void usage_totals_set_total(struct usage_totals *sum, enum usage_value which, double total)
{
	if (which == USAGE_CPU_NS)
		sum->cpu_ns = MAX(sum->cpu_ns, total);
	/* A child that nobody has reaped is in our sum and not in the kernel's. */
	sum->values[which] = MAX(sum->values[which], total);
	sum->coverages[which] = (struct cpu_coverage){ sum->cpu_ns, sum->cpu_ns };
}

static double scale_up(const struct usage_totals *totals, const struct cpu_coverage *coverage)
{
	double share = coverage->known / totals->cpu_ns;
	if (!(share >= 0.5))
		return NAN;
	return share > 1 - NEGLIGIBLE ? 1 : 1 / share;
}

static double coverage_of(const struct usage_totals *totals, const struct cpu_coverage *coverage)
{
	double share = coverage->exact / totals->cpu_ns;
	return share > 1 - NEGLIGIBLE ? 1 : share > 1e-6 ? share : 1e-6;
}

double usage_totals_value(const struct usage_totals *totals, enum usage_value which)
{
	return totals->values[which] * scale_up(totals, &totals->coverages[which]);
}

double usage_totals_coverage(const struct usage_totals *totals, enum usage_value which)
{
	return coverage_of(totals, &totals->coverages[which]);
}

void usage_totals_report(const struct usage_totals *totals, const struct event_list *events,
			 struct event_counts *into, struct metrics *metrics)
{
	static const enum usage_value sources[ACCOUNTED_COUNT] = {
		[ACCOUNTED_CPU_NS] = USAGE_CPU_NS,
		[ACCOUNTED_MINOR_FAULTS] = USAGE_MINOR_FAULTS,
		[ACCOUNTED_MAJOR_FAULTS] = USAGE_MAJOR_FAULTS,
		[ACCOUNTED_CONTEXT_SWITCHES] = USAGE_SWITCHES,
		[ACCOUNTED_MIGRATIONS] = USAGE_MIGRATIONS,
	};
	struct counts counts = { .counter_coverage =
					 coverage_of(totals, &totals->counter_coverage) };
	for (int i = 0; i < ACCOUNTED_COUNT; i++) {
		counts.accounted[i] = round(usage_totals_value(totals, sources[i]));
		counts.accounted_coverage[i] = usage_totals_coverage(totals, sources[i]);
	}
	double scale = scale_up(totals, &totals->counter_coverage);
	for (int i = 0; i < MAX_COUNTERS; i++) {
		counts.counters[i] = totals->counters[i];
		counts.counters[i].value *= scale;
	}
	event_list_report(events, &counts, into, metrics);
}
