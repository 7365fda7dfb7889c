/*
 * An unfair lock lets some threads finish early, and the others then seem to have had more work.
 * Evening that out would only make them wait for the lock again, so the idle time is the lock's.
 */
#include "analysis/causes/diagnosis.h"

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

/* Of the idle time in which no thread waited for an exclusive lock, the share beside code that runs
 * under it. */
static double share_under(const struct point_evidence *evidence, const struct contended_lock *lock)
{
	double all = 0, under = 0;
	FOR_EACH(place, evidence->run->contention.ran_alone) {
		double idle = place->idle - fmax(0, place->locked_out);
		all += idle;
		under += runs_under(evidence, lock, place) ? idle : 0;
	}
	return all > 0 ? under / all : 0;
}

void early_ends_claim(struct diagnosis *diagnosis)
{
	FOR_EACH(found, diagnosis->scaling->bottlenecks) {
		const struct contended_lock *lock = evidence_lock(&diagnosis->own, found->object);
		if (!lock || !diagnosis_is_costly_lock(diagnosis, found))
			continue;
		double idle = share_under(&diagnosis->own, lock) *
			      (diagnosis->unused - diagnosis->unexplained);
		double rest = diagnosis_take(&diagnosis->unused,
					     lock_is_saturated(lock) ? INFINITY : idle);
		found->lost += rest;
		diagnosis->blocking += rest;
	}
}
