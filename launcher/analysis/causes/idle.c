/* Workers with nothing to do, and the code that ran meanwhile. */
#include "analysis/causes/diagnosis.h"
#include "analysis/causes/wait_kinds.h"

/* The workers' idle time beside code of one kind. */
struct idle_time {
	double seconds;
	double lone_cpu, absent;
	const struct lone_place *worst;
};

static double idle_beside(const struct lone_place *place)
{
	return fmax(0, place->idle - fmax(0, place->locked_out));
}

static void add_place(struct idle_time *time, const struct lone_place *place)
{
	if (!(idle_beside(place) > 0))
		return;
	time->seconds += idle_beside(place);
	time->absent += fmax(0, place->absent);
	time->lone_cpu += place->cpu * idle_beside(place) / place->idle;
	if (!time->worst || (place->place.name && idle_beside(place) > idle_beside(time->worst)))
		time->worst = place;
}

static void note_thread_count(const struct diagnosis *diagnosis, struct bottleneck *bottleneck)
{
	int working = evidence_working_threads(&diagnosis->own);
	if (working && working < diagnosis->own.asked)
		bottleneck_note(bottleneck, "only %d of the %.0f threads worked", working,
				diagnosis->own.asked);
}

static void claim(struct diagnosis *diagnosis, enum bottleneck_kind kind,
		  const struct idle_time *time, double lost)
{
	if (!time->worst)
		return;
	FOR_EACH(found, diagnosis->scaling->bottlenecks) {
		/* Consumers idle beside their producer, and that has a name already. */
		if (found->kind == BOTTLENECK_DEPENDENCY && found->holder &&
		    g_strcmp0(found->holder, time->worst->place.name) == 0) {
			found->lost += diagnosis_take(&diagnosis->unused, lost);
			return;
		}
	}
	/* Equal shares end unevenly too, if one thread must share its CPU with another program. */
	struct bottleneck *others = diagnosis->other_programs;
	if (kind == BOTTLENECK_IMBALANCE && others &&
	    lost < 2 * others->lost * (diagnosis->ideal - 1)) {
		others->lost += diagnosis_take(&diagnosis->unused, lost);
		return;
	}
	struct bottleneck *bottleneck = diagnosis_add(
		diagnosis, kind, diagnosis_take(&diagnosis->unused, lost), &time->worst->place);
	if (kind == BOTTLENECK_SERIAL)
		bottleneck_note(bottleneck, "one thread worked alone for %.0f%% of the window",
				100 * fmin(1, evidence_rate(&diagnosis->own, time->lone_cpu)));
	else
		bottleneck_note(bottleneck, "%.1f threads had nothing to do, on average",
				evidence_rate(&diagnosis->own, time->seconds));
	if (diagnosis->idle_spin > bottleneck->lost / 2)
		bottleneck_note(bottleneck, "the others spun meanwhile");
	note_thread_count(diagnosis, bottleneck);
	if (diagnosis->result->measure.kind == MEASURE_SCORE &&
	    diagnosis->own.run->metrics.window.kind == WINDOW_KIND_WHOLE)
		bottleneck_note(bottleneck, "this holds only if the score covers the whole run");
}

/* Threads that never started, or never worked, show in no wait. */
static void claim_for_missing_threads(struct diagnosis *diagnosis)
{
	const struct point_evidence *own = &diagnosis->own;
	int working = evidence_working_threads(own);
	/* Beside a single thread there is nothing else for which it could have waited. */
	if (!working || working >= own->asked ||
	    (!own->has_waits && own->run->threads_seen > working))
		return;
	double lost = diagnosis_take(&diagnosis->unused, (own->asked - working) / diagnosis->unit -
								 diagnosis->unexplained);
	note_thread_count(diagnosis,
			  diagnosis_add(diagnosis,
					working == 1 ? BOTTLENECK_SERIAL : BOTTLENECK_IMBALANCE,
					lost, diagnosis_hottest(diagnosis)));
}

/* While the one thread that has work reads or writes, no code runs that could be blamed. */
static void claim_for_serial_io(struct diagnosis *diagnosis)
{
	g_autoptr(GArray) groups = wait_groups(&diagnosis->own);
	for (guint i = 0; i < groups->len; i++) {
		const struct wait_group *group = &g_array_index(groups, struct wait_group, i);
		double most = group->slept * (diagnosis->ideal - 1);
		double alone = evidence_rate(&diagnosis->own, group->longest->slept);
		if (group->kind != WAIT_IO || group->longest == diagnosis->unexplained_wait ||
		    alone < 0.9 * group->slept ||
		    most < (diagnosis->unused - diagnosis->unexplained) / 2)
			continue;
		double lost = fmin(most, diagnosis->unused - diagnosis->unexplained);
		bottleneck_note(diagnosis_add(diagnosis, BOTTLENECK_IO,
					      diagnosis_take(&diagnosis->unused, lost),
					      &group->longest->place),
				"one thread waited there for %.0f%% of the window, and others had "
				"nothing to do",
				100 * alone);
		return;
	}
}

/*
 * An unfair lock lets one thread finish early, and the other then seems to have had more work.
 * While the lock is held all the time, evening that out would gain nothing.
 */
static void claim_for_saturated_lock(struct diagnosis *diagnosis)
{
	FOR_EACH(found, diagnosis->scaling->bottlenecks) {
		const struct contended_lock *lock = evidence_lock(&diagnosis->own, found->object);
		if (found->kind != BOTTLENECK_LOCK || !lock || !lock_is_saturated(lock))
			continue;
		/* Background threads may hold a lock all the time, at no cost to the workers. */
		if (found->lost < 0.1 * diagnosis->scaling->lost)
			continue;
		double rest = diagnosis_take(&diagnosis->unused, INFINITY);
		found->lost += rest;
		diagnosis->blocking += rest;
	}
}

void idle_claim(struct diagnosis *diagnosis)
{
	claim_for_saturated_lock(diagnosis);
	if (!diagnosis->window_is_work || diagnosis->own.point->counts_clients)
		return;
	/* A server's threads have nothing to do whenever the client sends too little. */
	if (diagnosis->own.serves) {
		claim_for_missing_threads(diagnosis);
		return;
	}
	struct idle_time serial = { 0 }, uneven = { 0 };
	FOR_EACH(place, diagnosis->own.run->contention.ran_alone)
		add_place(runs_serially(&diagnosis->own, place) ? &serial : &uneven, place);
	double seen =
		evidence_rate(&diagnosis->own, serial.seconds + uneven.seconds) / diagnosis->unit;
	if (seen > 0) {
		/* A worker that was woken and has no CPU yet seems busy, but its wait was seen. */
		double idle = CLAMP(diagnosis->idle_waits, seen, 3 * seen);
		double all = idle > diagnosis->unused / 2 ? diagnosis->unused : idle;
		double serial_part = all * serial.seconds / (serial.seconds + uneven.seconds);
		/* A few functions have all their samples in one thread by chance. */
		if (serial.seconds < uneven.seconds / 2 && diagnosis->unexplained > all / 3)
			serial_part = 0;
		claim(diagnosis, BOTTLENECK_SERIAL, &serial, serial_part);
		/* Any code runs while threads wait for an unseen reason, so that proves no
		 * imbalance. Nor does a little of it beside a lock, which lets some finish early.
		 */
		double rest = all - serial_part - diagnosis->unexplained;
		/* Threads that queue on conditions seem idle too, but their waits are claimed. */
		if (diagnosis->blocking > 0)
			rest = fmin(rest, diagnosis->idle_waits +
						  evidence_rate(&diagnosis->own, uneven.absent) /
							  diagnosis->unit);
		if (rest > 2 * diagnosis->unexplained && rest > diagnosis->blocking / 3)
			claim(diagnosis, BOTTLENECK_IMBALANCE, &uneven, rest);
	}
	claim_for_serial_io(diagnosis);
	claim_for_missing_threads(diagnosis);
}
