/* Threads that were ready to run, and found no CPU. */
#include "analysis/causes/diagnosis.h"

/* From this share of the machine up, other programs are in the way. */
static const double BUSY = 0.1;

/* While every CPU is in use, a thread that sleeps loses nothing: it would only join the queue. */
static double harmless_sleep(struct diagnosis *diagnosis, double cpus)
{
	double free_share = 1 - diagnosis->own.cpu / cpus;
	return diagnosis_take(&diagnosis->unused, diagnosis->unused * (1 - free_share / 0.2));
}

/* More CPUs would not help the threads that spin, so their queueing is the spinning's cost. */
static void leave_to_spinners(struct diagnosis *diagnosis)
{
	double spun = 0;
	FOR_EACH(wait, diagnosis->own.run->contention.waits)
		spun += fmax(0, wait->spun);
	double share = fmin(1, spun / diagnosis->own.run->metrics.time.cpu);
	if (spun > 0)
		diagnosis->queued_spin =
			diagnosis_take(&diagnosis->runnable, share * diagnosis->runnable);
}

static void claim_for_surplus(struct diagnosis *diagnosis, double cpus)
{
	leave_to_spinners(diagnosis);
	double lost = diagnosis_take(&diagnosis->runnable, INFINITY);
	if (diagnosis->queued_spin < lost)
		lost += harmless_sleep(diagnosis, cpus);
	bottleneck_note(diagnosis_add(diagnosis, BOTTLENECK_OVERSUBSCRIBED, lost, NULL),
			"%.1f threads were ready to run, on %.3g usable CPU%s",
			diagnosis->own.cpu + diagnosis->own.runnable, cpus, cpus == 1 ? "" : "s");
}

static void claim_for_other_programs(struct diagnosis *diagnosis, double busy)
{
	leave_to_spinners(diagnosis);
	double lost = diagnosis_take(&diagnosis->runnable, INFINITY);
	struct bottleneck *bottleneck = diagnosis->other_programs =
		diagnosis_add(diagnosis, BOTTLENECK_OVERSUBSCRIBED, lost, NULL);
	text_set(&bottleneck->object, "other programs");
	bottleneck_note(bottleneck,
			"they used %.0f%% of the machine's CPUs; that can hide a lock or a shared "
			"cache line, so measure again on an idle machine",
			100 * busy);
}

void cpus_claim(struct diagnosis *diagnosis)
{
	const struct point_evidence *own = &diagnosis->own;
	double cpus = diagnosis_cpus(diagnosis), busy = own->others_busy;
	/* Threads that queue for a CPU only to find the lock taken would gain nothing from more. */
	if (evidence_has_saturated_lock(own))
		return;
	if (diagnosis->is_within_cpus) {
		/* Other programs take something away only while threads queue for the CPUs. */
		double queued = fmin(1, own->runnable / (own->asked - own->cpu));
		double taken = busy > BUSY ? queued * busy * cpus / diagnosis->unit : 0;
		diagnosis->runnable = diagnosis_take(&diagnosis->unused, taken);
		if (diagnosis->runnable > 0)
			claim_for_other_programs(diagnosis, busy);
		return;
	}
	/* A count that fits is short of CPUs only if its helper threads fill them up. */
	bool may_be_surplus = own->asked > cpus ? !(busy > BUSY && own->cpu < 0.75 * cpus)
						: own->cpu > 0.85 * cpus;
	if (own->cpu + own->runnable > 1.05 * cpus && may_be_surplus) {
		claim_for_surplus(diagnosis, cpus);
	} else if (busy > BUSY) {
		claim_for_other_programs(diagnosis, busy);
	}
}
