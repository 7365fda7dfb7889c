#include "meters/usage_totals.h"

#include <math.h>

#include "base/clock.h"

G_STATIC_ASSERT((int)MAX_COUNTERS == (int)SHARED_COUNTERS);

/* Less than this share of estimate does not make a figure one. */
static const double NEGLIGIBLE = 0.005;
static const double TRIFLE_NS = 1;
/* To an entry that is read, which runs with colder caches than the rest. */
static const double MOST_ADDED_BY_READING_NS = 2000;

static void add_basis(struct basis *sum, double known, double exact)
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

void amounts_add(struct amounts *sum, const struct amounts *more)
{
	sum->cpu_ns += more->cpu_ns;
	for (int which = 0; which < USAGE_VALUES; which++) {
		sum->values[which] += more->values[which];
		add_basis(&sum->bases[which], more->bases[which].known, more->bases[which].exact);
	}
	for (int i = 0; i < MAX_COUNTERS; i++) {
		const struct count *count = &more->counters[i];
		add_count(&sum->counters[i], count->value, count->enabled, count->running, 1);
	}
	add_basis(&sum->counter_basis, more->counter_basis.known, more->counter_basis.exact);
}

static double growth(uint64_t before, uint64_t after)
{
	return (int64_t)(after - before) > 0 ? (double)(after - before) : 0;
}

void amounts_add_change(struct amounts *sum, const struct reading *before,
			const struct reading *after, double share)
{
	const uint64_t *from = before->usage.values, *to = after->usage.values;
	if (share <= 0)
		return;
	double cpu = growth(from[USAGE_CPU_NS], to[USAGE_CPU_NS]) * share + TRIFLE_NS;
	double exact = cpu * share;
	sum->cpu_ns += cpu;
	for (int which = 0; which < USAGE_VALUES; which++) {
		if (!usage_knows(&before->usage, which) || !usage_knows(&after->usage, which))
			continue;
		sum->values[which] += growth(from[which], to[which]) * share;
		add_basis(&sum->bases[which], cpu, exact);
	}
	if (!before->counted || !after->counted)
		return;
	for (int i = 0; i < MAX_COUNTERS; i++) {
		const struct raw_count *start = &before->counters[i], *end = &after->counters[i];
		add_count(&sum->counters[i], growth(start->value, end->value),
			  growth(start->enabled, end->enabled),
			  growth(start->running, end->running), share);
	}
	add_basis(&sum->counter_basis, cpu, exact);
}

/* By entries, not by time: one preemption in an entry that was read would skew that. */
static double scale_of(const struct coverage *coverage, const struct visits *visits)
{
	return coverage->entries ? (double)visits->count / (double)coverage->entries : 0;
}

static double share_read(const struct coverage *coverage, const struct visits *visits)
{
	return MIN((double)coverage->ticks / (double)MAX(visits->inside, 1), 1);
}

bool amounts_add_tally(struct amounts *sum, const struct tally *tally, const struct visits *visits)
{
	const uint64_t *values = tally->sum.usage.values;
	double cpu_scale = scale_of(&tally->usage_coverage[USAGE_CPU_NS], visits);
	if (cpu_scale <= 0)
		return false;
	/*
	 * An entry that is read runs slower than the rest, so scaling may overshoot the possible.
	 */
	double inside_ns = clock_seconds((double)visits->inside) * 1e9;
	cpu_scale = MIN(cpu_scale, MAX(inside_ns / (double)MAX(values[USAGE_CPU_NS], 1), 1));
	double cpu = (double)values[USAGE_CPU_NS] * cpu_scale + TRIFLE_NS;
	double most_runnable = sum->values[USAGE_RUNNABLE_NS] + MAX(inside_ns - cpu, 0);
	sum->cpu_ns += cpu;
	for (int which = 0; which < USAGE_VALUES; which++) {
		const struct coverage *coverage = &tally->usage_coverage[which];
		double scale = which == USAGE_CPU_NS ? cpu_scale : scale_of(coverage, visits);
		sum->values[which] += (double)values[which] * scale;
		if (scale > 0)
			add_basis(&sum->bases[which], cpu, cpu * share_read(coverage, visits));
	}
	sum->values[USAGE_RUNNABLE_NS] = MIN(sum->values[USAGE_RUNNABLE_NS], most_runnable);
	double scale = scale_of(&tally->counter_coverage, visits);
	for (int i = 0; scale > 0 && i < MAX_COUNTERS; i++) {
		const struct raw_count *count = &tally->sum.counters[i];
		add_count(&sum->counters[i], (double)count->value, (double)count->enabled,
			  (double)count->running, scale);
	}
	if (scale > 0)
		add_basis(&sum->counter_basis, cpu,
			  cpu * share_read(&tally->counter_coverage, visits));
	return true;
}

bool amounts_add_last_entry(struct amounts *sum, const struct tally *tally)
{
	static const struct reading nothing = { .usage.known = UINT32_MAX, .counted = true };
	if (!tally->count || tally->last_read != tally->count || tally->opened_at)
		return false;
	struct reading change = tally->last;
	amounts_add_change(sum, &nothing, &change, 1);
	return true;
}

void amounts_take_waiting_from(struct amounts *sum, const struct amounts *outside, double inside_ns,
			       uint64_t entries)
{
	double runnable = amounts_value(outside, USAGE_RUNNABLE_NS);
	if (isnan(runnable))
		return;
	/* The thread may do most of its waiting between the entries, so their own time prevails. */
	double *cpu = &sum->values[USAGE_CPU_NS];
	double least_cpu = MAX(*cpu - (double)entries * MOST_ADDED_BY_READING_NS, 0);
	*cpu = CLAMP(inside_ns - runnable, least_cpu, *cpu);
	sum->values[USAGE_RUNNABLE_NS] = CLAMP(inside_ns - *cpu, 0, runnable);
}

void amounts_set_total(struct amounts *sum, enum usage_value which, double total)
{
	if (which == USAGE_CPU_NS)
		sum->cpu_ns = MAX(sum->cpu_ns, total);
	/* A child that nobody has reaped is in our sum and not in the kernel's. */
	sum->values[which] = MAX(sum->values[which], total);
	sum->bases[which] = (struct basis){ sum->cpu_ns, sum->cpu_ns };
}

static double scale_up(const struct amounts *amounts, const struct basis *basis)
{
	double share = basis->known / amounts->cpu_ns;
	if (!(share >= 0.5))
		return NAN;
	return share > 1 - NEGLIGIBLE ? 1 : 1 / share;
}

static double coverage_of(const struct amounts *amounts, const struct basis *basis)
{
	double share = basis->exact / amounts->cpu_ns;
	return share > 1 - NEGLIGIBLE ? 1 : share > 1e-6 ? share : 1e-6;
}

double amounts_value(const struct amounts *amounts, enum usage_value which)
{
	return amounts->values[which] * scale_up(amounts, &amounts->bases[which]);
}

double amounts_coverage(const struct amounts *amounts, enum usage_value which)
{
	return coverage_of(amounts, &amounts->bases[which]);
}

void amounts_report(const struct amounts *amounts, const struct event_list *events, cJSON *into,
		    cJSON *run)
{
	static const enum usage_value sources[ACCOUNTED_COUNT] = {
		[ACCOUNTED_CPU_NS] = USAGE_CPU_NS,
		[ACCOUNTED_MINOR_FAULTS] = USAGE_MINOR_FAULTS,
		[ACCOUNTED_MAJOR_FAULTS] = USAGE_MAJOR_FAULTS,
		[ACCOUNTED_CONTEXT_SWITCHES] = USAGE_SWITCHES,
		[ACCOUNTED_MIGRATIONS] = USAGE_MIGRATIONS,
	};
	struct counts counts = { .counter_coverage =
					 coverage_of(amounts, &amounts->counter_basis) };
	for (int i = 0; i < ACCOUNTED_COUNT; i++) {
		counts.accounted[i] = round(amounts_value(amounts, sources[i]));
		counts.accounted_coverage[i] = amounts_coverage(amounts, sources[i]);
	}
	double scale = scale_up(amounts, &amounts->counter_basis);
	for (int i = 0; i < MAX_COUNTERS; i++) {
		counts.counters[i] = amounts->counters[i];
		counts.counters[i].value *= scale;
	}
	event_list_report(events, &counts, into, run);
}
