#include "analysis/evidence.h"

#include "analysis/statistics.h"
#include "runtimes/runtimes.h"

/* Of the busiest thread's CPU time. */
static const double LEAST_WORK = 0.05;

/* Where the timed runs had more of the CPUs than the profiled one, they waited that much less. */
static double runnable_by_profile(const struct point_evidence *evidence)
{
	const struct thread_time *time = &evidence->run->metrics.time;
	double more_cpu = fmax(evidence->cpu - evidence_rate(evidence, time->cpu), 0);
	double runnable = evidence_rate(evidence, time->runnable);
	return runnable - fmin(more_cpu, runnable);
}

/* A mean would blame what disturbed a single run. */
static void take_medians(struct point_evidence *evidence)
{
	g_autoptr(GArray) cpu = sample_new();
	g_autoptr(GArray) runnable = sample_new();
	g_autoptr(GArray) seconds = sample_new();
	g_autoptr(GArray) busy = sample_new();
	FOR_EACH_TIMED_RUN(run, evidence->point) {
		if (isnan(run->result))
			continue;
		const struct metrics *metrics = &run->metrics;
		sample_add(cpu, metrics->time.cpu / metrics->window.seconds);
		sample_add(runnable, metrics->time.runnable / metrics->window.seconds);
		sample_add(busy, metrics->machine.busy);
		sample_add(seconds, metrics->window.seconds);
	}
	evidence->cpu = sample_median(cpu);
	evidence->others_busy = sample_median(busy);
	evidence->seconds = sample_median(seconds);
	evidence->runnable =
		runnable->len ? sample_median(runnable) : runnable_by_profile(evidence);
}

static void find_helpers_part(struct point_evidence *evidence)
{
	const struct run *run = evidence->run;
	double cpu = 0, runnable = 0;
	FOR_EACH(thread, run->threads) {
		if (runtimes_is_helper_thread(thread->name ?: "")) {
			cpu += fmax(0, thread->cpu);
			runnable += fmax(0, thread->runnable);
		}
	}
	if (cpu > 0)
		evidence->helper_cpu = evidence->cpu * fmin(1, cpu / run->metrics.time.cpu);
	if (runnable > 0)
		evidence->helper_runnable =
			evidence->runnable * fmin(1, runnable / run->metrics.time.runnable);
}

static double least_cpu_of_a_worker(const struct run *run)
{
	double least = 0, above = 0, others = fmax(run->threads_seen, run->threads.len);
	FOR_EACH(thread, run->threads)
		least = fmax(least, LEAST_WORK * thread->cpu);
	FOR_EACH(thread, run->threads) {
		above += thread->cpu >= least ? thread->cpu : 0;
		others -= thread->cpu >= least;
	}
	/* A thread that starts a thousand workers may be far busier than any one of them. */
	double rest = run->metrics.time.cpu - above;
	return others > 0 && rest > above / 2 ? fmin(least, LEAST_WORK * rest / others) : least;
}

/* A run can lack its threads' times if one of them ended before it was read. Another then serves.
 */
static const struct run *telling_run(const struct point *point)
{
	const struct run *typical = point_typical_run(point);
	if (!typical || isfinite(typical->metrics.time.runnable))
		return typical;
	FOR_EACH_PROFILED_RUN(run, point) {
		if (isfinite(run->result) && isfinite(run->metrics.time.runnable))
			return run;
	}
	return typical;
}

bool evidence_of(struct point_evidence *evidence, const struct result *result,
		 const struct point *point)
{
	const struct run *run = telling_run(point);
	*evidence = (struct point_evidence){ point, point_workers(result, point), .run = run };
	if (!run)
		return false;
	take_medians(evidence);
	find_helpers_part(evidence);
	evidence->serves = result->plan.load;
	evidence->has_waits = run->contention.looks > 0;
	evidence->least_cpu = least_cpu_of_a_worker(run);
	return isfinite(evidence->cpu) && isfinite(evidence->runnable);
}

double evidence_rate(const struct point_evidence *evidence, double seconds)
{
	return seconds / evidence->run->metrics.window.seconds;
}

static bool works(const struct point_evidence *evidence, const struct run_thread *thread)
{
	return !thread->idle && thread->cpu >= evidence->least_cpu &&
	       !runtimes_is_helper_thread(thread->name ?: "");
}

/* A run lists its busiest threads, so the others are taken to be like the least busy of those. */
static bool unlisted_threads_work(const struct point_evidence *evidence)
{
	FOR_EACH(thread, evidence->run->threads) {
		if (!(thread->cpu >= evidence->least_cpu))
			return false;
	}
	return true;
}

bool evidence_thread_works(const struct point_evidence *evidence, int tid)
{
	FOR_EACH(thread, evidence->run->threads) {
		if (thread->tid == tid)
			return works(evidence, thread);
	}
	return unlisted_threads_work(evidence);
}

bool evidence_thread_is_extra(const struct point_evidence *evidence, int tid)
{
	double cpu = NAN, busier = 0;
	FOR_EACH(thread, evidence->run->threads)
		cpu = thread->tid == tid ? thread->cpu : cpu;
	FOR_EACH(thread, evidence->run->threads)
		busier += thread->cpu > 1.5 * cpu;
	return busier >= evidence->asked;
}

int evidence_working_threads(const struct point_evidence *evidence)
{
	const struct run *run = evidence->run;
	unsigned count = 0;
	FOR_EACH(thread, run->threads)
		count += works(evidence, thread);
	return (int)(count + (unlisted_threads_work(evidence)
				      ? fmax(0, run->threads_seen - run->threads.len)
				      : 0));
}

double evidence_blocked(const struct point_evidence *evidence)
{
	double seconds = blocked_without_idle(&evidence->run->metrics.time);
	FOR_EACH(thread, evidence->run->threads) {
		if (!thread->idle && !works(evidence, thread))
			seconds -= fmax(0, thread->blocked);
	}
	return fmax(0, evidence_rate(evidence, seconds));
}

const struct contended_lock *evidence_lock(const struct point_evidence *evidence, const char *name)
{
	FOR_EACH(lock, evidence->run->contention.locks) {
		if (name && g_strcmp0(lock->name, name) == 0)
			return lock;
	}
	return NULL;
}

bool lock_is_saturated(const struct contended_lock *lock)
{
	return lock->kind == LOCK_MUTEX && lock->objects <= 1 && lock->held > 0.85;
}

bool evidence_has_saturated_lock(const struct point_evidence *evidence)
{
	double seconds = 0;
	FOR_EACH(wait, evidence->run->contention.waits) {
		const struct contended_lock *lock = evidence_lock(evidence, wait->object);
		if (lock && lock_is_saturated(lock) &&
		    (evidence_thread_works(evidence, wait->tid) ||
		     (wait->by.doing == ACTIVITY_RUNNING &&
		      evidence_thread_works(evidence, wait->by.tid) &&
		      evidence_working_threads(evidence) < evidence->asked)))
			seconds += fmax(0, wait->slept) + fmax(0, wait->spun);
	}
	return evidence_rate(evidence, seconds) > 0.05;
}

static bool waits_likewise(const struct run *run, int tid, const struct thread_wait *wait)
{
	FOR_EACH(other, run->contention.waits) {
		if (other->tid == tid && g_strcmp0(other->object, wait->object) == 0 &&
		    g_strcmp0(other->place.name, wait->place.name) == 0)
			return true;
	}
	return false;
}

bool evidence_waiter_is_worker(const struct point_evidence *evidence,
			       const struct thread_wait *wait)
{
	if (evidence_thread_works(evidence, wait->tid))
		return true;
	if (!wait->object || evidence_working_threads(evidence) >= evidence->asked)
		return false;
	FOR_EACH(thread, evidence->run->threads) {
		if (works(evidence, thread) && waits_likewise(evidence->run, thread->tid, wait))
			return true;
	}
	return false;
}

static bool is_runtimes_helper(const struct point_evidence *evidence, int tid)
{
	FOR_EACH(thread, evidence->run->threads) {
		if (thread->tid == tid)
			return runtimes_is_helper_thread(thread->name ?: "");
	}
	return false;
}

/* A thread beyond those that were asked for, which often waits for events, has time to spare. */
static bool is_event_loop_beside_workers(const struct point_evidence *evidence, int tid)
{
	double polled = 0;
	FOR_EACH(wait, evidence->run->contention.waits)
		polled += wait->tid == tid && wait->on == ACTIVITY_POLL ? fmax(0, wait->slept) : 0;
	return !evidence->serves && evidence_working_threads(evidence) > evidence->asked &&
	       evidence_rate(evidence, polled) > 0.15;
}

bool evidence_wait_matters(const struct point_evidence *evidence, const struct thread_wait *wait)
{
	if (wait->on == ACTIVITY_JOIN || wait->on == ACTIVITY_CHILD ||
	    is_runtimes_helper(evidence, wait->tid))
		return false;
	/* A pause that no other thread causes, such as a collection, holds up only its own. */
	if (!wait->by.tid && is_event_loop_beside_workers(evidence, wait->tid))
		return false;
	/* An unfair lock may starve a worker, which then uses no more CPU than a helper. */
	const struct contended_lock *lock = evidence_lock(evidence, wait->object);
	return (lock && lock->exclusive) || evidence_waiter_is_worker(evidence, wait);
}

static double lock_waiting(const struct point_evidence *evidence)
{
	double seconds = 0;
	FOR_EACH(lock, evidence->run->contention.locks)
		seconds += lock->exclusive ? fmax(0, lock->slept) + fmax(0, lock->spun) : 0;
	return evidence_rate(evidence, seconds);
}

bool evidence_count_matters(const struct point_evidence *base, const struct point_evidence *own)
{
	double demand = (own->cpu + own->runnable) / (base->cpu + base->runnable);
	return fabs(own->point->summary.speedup - 1) > 0.2 || fabs(demand - 1) > 0.2 ||
	       (base->has_waits && lock_waiting(own) > 2 * lock_waiting(base) + 0.2);
}

bool evidence_is_given_count(const struct result *result)
{
	FOR_EACH(word, result->plan.command) {
		if (word && strstr(word, "{threads}"))
			return true;
	}
	return false;
}
