/* Locks, dependencies and I/O: the waits that grew against the baseline. */
#include "analysis/causes/diagnosis.h"
#include "analysis/causes/wait_kinds.h"
#include "base/format.h"
#include "flamegraph/library_code.h"

/* Looks miss brief holds and waits, so a smaller share of the window would mislead. */
static const double NOTABLE_SHARE = 0.3;

static struct wait_group sum_of_matches(const struct wait_group *group, GArray *groups)
{
	struct wait_group sum = { 0 };
	for (guint i = 0; i < groups->len; i++) {
		const struct wait_group *other = &g_array_index(groups, struct wait_group, i);
		if (wait_groups_match(group, other)) {
			sum.slept += other->slept;
			sum.slept_by_extras += other->slept_by_extras;
			sum.spun += other->spun;
		}
	}
	return sum;
}

/*
 * Replaces a group's rates by the speed-up that they have cost. The groups in `own` that have one
 * object share what the baseline waited on it.
 */
static void subtract_baseline(const struct diagnosis *diagnosis, struct wait_group *group,
			      GArray *own, GArray *base)
{
	struct wait_group now = sum_of_matches(group, own), before = sum_of_matches(group, base);
	/* That an extra thread waits less for a lock does not make up for the workers' waits. */
	before.slept -=
		fmax(0, before.slept_by_extras - now.slept_by_extras / fmax(1, diagnosis->speedup));
	double slept = now.slept > 0 ? before.slept * group->slept / now.slept : 0;
	double spun = now.spun > 0 ? before.spun * group->spun / now.spun : 0;
	/* A lone thread does not sleep so: it may be a back-off, or a pipe from another thread. */
	if (group->kind == WAIT_IO && slept < 0.02 * group->slept / diagnosis->ideal)
		group->kind = WAIT_UNEXPLAINED;
	/* A thread that waits all the time at both counts costs nothing, even if the speed fell. */
	slept *= fmax(1, 1 / diagnosis->speedup);
	group->slept = fmax(0, diagnosis_cost(diagnosis, group->slept, slept));
	group->spun = fmax(0, diagnosis_cost(diagnosis, group->spun, spun));
}

static const char *waiting_words(enum activity activity)
{
	return activity == ACTIVITY_TIMER  ? "slept"
	       : activity == ACTIVITY_IO   ? "waited for I/O"
	       : activity == ACTIVITY_POLL ? "waited in poll, select or epoll"
					   : "waited";
}

static void note_source(struct bottleneck *bottleneck, const char *who,
			const struct awaited_thread *source)
{
	if (source->doing == ACTIVITY_UNKNOWN || source->doing == ACTIVITY_OBJECT)
		return;
	bottleneck_note(bottleneck, "%s %s meanwhile", who,
			source->doing == ACTIVITY_RUNNING ? "computed"
							  : waiting_words(source->doing));
}

static double two_digits(double count)
{
	double step = pow(10, fmax(0, floor(log10(count)) - 1));
	return round(count / step) * step;
}

/*
 * Nothing shows where a turn begins and ends. The innermost function that the waiter and the thread
 * whose turn it is have in common is the likeliest to span it.
 */
static const char *holder_of(const struct contended_lock *lock)
{
	const struct lock_site *holder = lock->holders.items[0];
	if (lock->exclusive || !lock->waiters.len)
		return holder->place.name;
	const struct lock_site *waiter = lock->waiters.items[0];
	const char *common = holder->place.name;
	for (unsigned i = 0; i < MIN(waiter->stack.len, holder->stack.len); i++) {
		const char *name = waiter->stack.items[i];
		if (!g_str_equal(name, holder->stack.items[i]))
			break;
		if (!strstr(name, "+0x") && !frame_is_library(&(struct frame){ name }, true))
			common = name;
		if (g_strcmp0(name, waiter->place.name) == 0)
			break;
	}
	return common;
}

/* The costliest place at which not only extra threads wait, else the costliest, or NULL. */
static const struct code_place *waiting_place(const struct point_evidence *evidence,
					      const struct contended_lock *lock)
{
	FOR_EACH(site, lock->waiters) {
		FOR_EACH(wait, evidence->run->contention.waits) {
			if (g_strcmp0(wait->object, lock->name) == 0 &&
			    g_strcmp0(wait->place.name, site->place.name) == 0 &&
			    !evidence_thread_is_extra(evidence, wait->tid))
				return &site->place;
		}
	}
	return lock->waiters.len ? &lock->waiters.items[0]->place : NULL;
}

static void describe_lock(const struct diagnosis *diagnosis, struct bottleneck *bottleneck,
			  const struct wait_group *group)
{
	const struct contended_lock *lock = group->lock;
	bottleneck_set_place(bottleneck, waiting_place(&diagnosis->own, lock));
	if (lock->holders.len)
		text_set(&bottleneck->holder, holder_of(lock));
	if (group->starves)
		bottleneck_note(bottleneck,
				"the threads run the same code one after the other, and some do "
				"nearly all the waiting, as at an unfair lock");
	else if (!lock->exclusive)
		bottleneck_note(bottleneck, "the threads wait for each other there, in turn");
	else if (lock->held > NOTABLE_SHARE)
		bottleneck_note(bottleneck, "held for %.0f%% of the window", 100 * lock->held);
	else if (lock->contended > NOTABLE_SHARE)
		bottleneck_note(bottleneck, "waited for in %.0f%% of the window",
				100 * lock->contended);
	if (lock->waits >= 1 && group->slept > group->spun)
		bottleneck_note(bottleneck, "about %s waits",
				format_number(two_digits(lock->waits)).text);
	if (group->spun > group->slept)
		bottleneck_note(bottleneck, "most of the cost is spinning and system calls");
	if (group->longest->source.doing != ACTIVITY_RUNNING)
		note_source(bottleneck, "its holder", &group->longest->source);
	if (lock->basis == BASIS_STATISTICAL)
		bottleneck_note(bottleneck, "the holder is inferred from what ran meanwhile");
}

static void describe(const struct diagnosis *diagnosis, struct bottleneck *bottleneck,
		     const struct wait_group *group)
{
	const struct thread_wait *wait = group->longest;
	bottleneck_set_place(bottleneck, &wait->place);
	text_set(&bottleneck->object, group->lock ? group->lock->name : NULL);
	if (group->kind == WAIT_LOCK && group->lock) {
		describe_lock(diagnosis, bottleneck, group);
		return;
	}
	bottleneck_note(bottleneck,
			"on average %.1f more threads %s there than at the lowest thread count",
			(group->slept + group->spun) * diagnosis->unit, waiting_words(wait->on));
	if (group->kind == WAIT_DEPENDENCY) {
		text_set(&bottleneck->holder, wait->source.place.name);
		note_source(bottleneck, "the source", &wait->source);
	}
}

static bool holds_work_up(const struct wait_group *group)
{
	return group->kind != WAIT_IDLE && group->kind != WAIT_UNEXPLAINED;
}

/* The waits are sampled, and in another run than the timed ones: they give only proportions. */
static double scale_to(double measured, double sampled)
{
	return sampled > 0.8 * measured ? fmax(0, measured) / sampled : 1;
}

/*
 * With more threads than CPUs, threads can sleep at a lock while all CPUs are busy. Their sleep
 * must not explain the CPUs that serial code left unused at another time.
 */
static double unused_beside_serial_code(const struct diagnosis *diagnosis)
{
	double seconds = 0;
	FOR_EACH(place, diagnosis->own.run->contention.ran_alone) {
		if (diagnosis->is_within_cpus && runs_serially(&diagnosis->own, place))
			seconds += idle_beside(place);
	}
	return evidence_rate(&diagnosis->own, seconds) / diagnosis->unit;
}

struct scales {
	double sleep; /* from a group's `slept` to its part of `unused` */
	double spin, queued_spin, wake_up;
};

static struct scales scales_for(const struct diagnosis *diagnosis, GArray *groups)
{
	double held_up = 0, slept = 0, spun = 0;
	for (guint i = 0; i < groups->len; i++) {
		const struct wait_group *group = &g_array_index(groups, struct wait_group, i);
		held_up += holds_work_up(group) ? group->slept : 0;
		slept += group->slept;
		spun += group->spun;
	}
	double sampled = held_up > 0 ? slept : 0;
	/* A thread that is woken waits a little for its CPU, which is part of what the wait costs.
	 */
	bool woken = slept + spun > (evidence_has_saturated_lock(&diagnosis->own)
					     ? 0
					     : 0.25 * fabs(diagnosis->runnable));
	return (struct scales){
		sampled > 0 ? scale_to(diagnosis->unused, sampled) : 1,
		spun > 0 ? scale_to(diagnosis->cpu, spun) : 1,
		spun > 0 ? diagnosis->queued_spin / spun : 0,
		woken ? diagnosis->runnable / (slept + spun) : 0,
	};
}

static void claim_group(struct diagnosis *diagnosis, const struct wait_group *group,
			struct scales scales)
{
	static const enum bottleneck_kind kinds[] = { [WAIT_LOCK] = BOTTLENECK_LOCK,
						      [WAIT_DEPENDENCY] = BOTTLENECK_DEPENDENCY,
						      [WAIT_IO] = BOTTLENECK_IO };
	double spun = diagnosis_take(&diagnosis->cpu, scales.spin * group->spun);
	double queued =
		diagnosis_take(&diagnosis->queued_spin, scales.queued_spin * group->spun) +
		diagnosis_take(&diagnosis->runnable, scales.wake_up * (group->slept + group->spun));
	if (holds_work_up(group)) {
		double slept = diagnosis_take(&diagnosis->unused, scales.sleep * group->slept);
		diagnosis->blocking += slept;
		describe(diagnosis,
			 diagnosis_add(diagnosis, kinds[group->kind], slept + spun + queued, NULL),
			 group);
		return;
	}
	diagnosis->unused += spun + queued;
	diagnosis->idle_spin += spun;
	if (group->kind != WAIT_UNEXPLAINED) {
		diagnosis->idle_queued += queued;
		diagnosis->idle_waits += scales.sleep * group->slept + spun + queued;
		return;
	}
	diagnosis->unexplained += scales.sleep * group->slept + spun + queued;
	if (!diagnosis->unexplained_wait && group->slept + group->spun > 0)
		diagnosis->unexplained_wait = group->longest;
}

void waits_claim(struct diagnosis *diagnosis)
{
	g_autoptr(GArray) groups = wait_groups(&diagnosis->own);
	g_autoptr(GArray) own = g_array_copy(groups);
	g_autoptr(GArray) base = wait_groups_with_harmless(&diagnosis->base);
	for (guint i = 0; i < groups->len; i++)
		subtract_baseline(diagnosis, &g_array_index(groups, struct wait_group, i), own,
				  base);
	wait_groups_sort(groups);
	double serial = diagnosis_take(&diagnosis->unused, unused_beside_serial_code(diagnosis));
	struct scales scales = scales_for(diagnosis, groups);
	for (guint i = 0; i < groups->len; i++)
		claim_group(diagnosis, &g_array_index(groups, struct wait_group, i), scales);
	diagnosis->unused += serial;
}
