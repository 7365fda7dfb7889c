/*
 * An unfair lock lets some threads finish early, and the others then seem to have had more work.
 * Evening that out would only make them wait for the lock again, so the idle time is the lock's.
 */
#include "analysis/causes/diagnosis.h"
#include "analysis/causes/wait_kinds.h"

/* Equal shares that run one after the other spend half of their idle time on the lock. */
static const double LEAST_LOCKED_OUT = 0.35;

/* The seconds for which threads waited for the lock while that code ran. */
static double locked_out_by(const struct point_evidence *evidence,
			    const struct contended_lock *lock, const struct lone_place *place)
{
	if (lock->exclusive)
		return fmax(0, place->locked_out);
	double seconds = 0;
	FOR_EACH(wait, evidence->run->contention.waits) {
		if (g_strcmp0(wait->object, lock->name) == 0 &&
		    g_strcmp0(wait->source.place.name, place->place.name) == 0)
			seconds += fmax(0, wait->slept) + fmax(0, wait->spun);
	}
	return seconds;
}

static bool runs_under(const struct point_evidence *evidence, const struct contended_lock *lock,
		       const struct lone_place *place)
{
	return place->place.name &&
	       locked_out_by(evidence, lock, place) > LEAST_LOCKED_OUT * place->idle;
}

bool early_ends_are_in(const struct diagnosis *diagnosis, const struct lone_place *place)
{
	FOR_EACH(found, diagnosis->scaling->bottlenecks) {
		const struct contended_lock *lock = evidence_lock(&diagnosis->own, found->object);
		if (lock && diagnosis_is_costly_lock(diagnosis, found) &&
		    runs_under(&diagnosis->own, lock, place))
			return true;
	}
	return false;
}

/*
 * The unused time that code under the lock explains. The looks miss some idle time, so the part
 * that they saw is scaled up, but not so far that it could stand for a time in which no code ran.
 */
static double lost_under(const struct diagnosis *diagnosis, const struct contended_lock *lock)
{
	const struct point_evidence *own = &diagnosis->own;
	double all = 0, under = 0;
	FOR_EACH(place, own->run->contention.ran_alone) {
		all += idle_beside(place);
		under += runs_under(own, lock, place) ? idle_beside(place) : 0;
	}
	if (!(under > 0) || own->serves || !diagnosis->window_is_work)
		return 0;
	return fmin(under / all * (diagnosis->unused - diagnosis->unexplained),
		    MOST_IDLE_PER_SEEN * evidence_rate(own, under) / diagnosis->unit);
}

void early_ends_claim(struct diagnosis *diagnosis)
{
	FOR_EACH(found, diagnosis->scaling->bottlenecks) {
		const struct contended_lock *lock = evidence_lock(&diagnosis->own, found->object);
		if (!lock || !diagnosis_is_costly_lock(diagnosis, found))
			continue;
		double idle = lock_is_saturated(lock) ? INFINITY : lost_under(diagnosis, lock);
		double rest = diagnosis_take(&diagnosis->unused, idle);
		found->lost += rest;
		diagnosis->blocking += rest;
	}
}
