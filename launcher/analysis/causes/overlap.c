#include "analysis/causes/overlap.h"

/* Wake-ups, helper threads and the error of a reading stay below this many busy threads. */
static const double TOGETHER = 1.15;

static double length_of(const struct series *series, unsigned interval)
{
	return CLAMP(series->seconds - interval * series->interval, 0, series->interval);
}

static double seconds_in(const struct number_list *list, unsigned interval)
{
	return interval < list->len ? fmax(0, list->items[interval]->value) : 0;
}

/*
 * Whether little of that much CPU time can have run beside another thread. Short rounds of very
 * uneven work overlap little too, but they do so in every interval.
 */
static bool ran_apart(const struct series *series, double cpu_seconds)
{
	double overlap = 0, duration = 0;
	for (unsigned i = 0; i < series->cpu.len; i++) {
		double cpu = seconds_in(&series->cpu, i);
		if (cpu > TOGETHER * series->interval) {
			overlap += cpu - series->interval;
			duration += series->interval;
		}
	}
	return series->cpu.len && overlap < 0.3 * cpu_seconds && duration < 0.5 * cpu_seconds;
}

/* Whether most of the idle time was beside code that several threads run. */
static bool lone_code_is_common(const struct point_evidence *evidence)
{
	double common = 0, private = 0;
	FOR_EACH(place, evidence->run->contention.ran_alone) {
		double *most = place->threads > 1 ? &common : &private;
		*most = fmax(*most, place->place.name ? place->idle : 0);
	}
	return common > 2 * private;
}

/* In the CPU time of an interval, a worker's sleep cancels out as much overlap. */
static bool workers_sleep(const struct point_evidence *evidence)
{
	double seconds = 0;
	FOR_EACH(wait, evidence->run->contention.waits) {
		if ((wait->on == ACTIVITY_IO || wait->on == ACTIVITY_TIMER) &&
		    evidence_thread_works(evidence, wait->tid))
			seconds += fmax(0, wait->slept);
	}
	return evidence_rate(evidence, seconds) > 0.1;
}

bool overlap_is_lacking(const struct point_evidence *evidence)
{
	const struct run *run = evidence->run;
	double all = 0, busiest = 0;
	FOR_EACH(thread, run->threads) {
		double cpu = evidence_thread_works(evidence, thread->tid) ? thread->cpu : 0;
		all += cpu;
		busiest = fmax(busiest, cpu);
	}
	double others = all - busiest;
	return others > busiest / 3 && ran_apart(&run->series, others) &&
	       run->metrics.time.runnable < 0.4 * others && lone_code_is_common(evidence) &&
	       !workers_sleep(evidence);
}

double overlap_margins(const struct point_evidence *evidence)
{
	const struct series *series = &evidence->run->series;
	double first = NAN, last = NAN;
	for (unsigned i = 0; i < series->cpu.len; i++) {
		if (seconds_in(&series->cpu, i) + seconds_in(&series->runnable, i) <=
		    TOGETHER * series->interval)
			continue;
		first = fmin(first, i * series->interval);
		last = i * series->interval + length_of(series, i);
	}
	return isnan(first) ? 1 : 1 - (last - first) / series->seconds;
}
