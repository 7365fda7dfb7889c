#include "analysis/causes/wait_kinds.h"

#include "analysis/causes/overlap.h"

/* A thread that sleeps less often than this may be waiting for the others' phases to end. */
static const double LEAST_LOST_RACES = 20;

static double seconds_of(const struct thread_wait *wait)
{
	return fmax(0, wait->slept) + fmax(0, wait->spun);
}

static void add_seconds(GHashTable *by_thread, int tid, int column, double seconds)
{
	double *sums = g_hash_table_lookup(by_thread, GINT_TO_POINTER(tid));
	if (!sums)
		g_hash_table_insert(by_thread, GINT_TO_POINTER(tid), sums = g_new0(double, 2));
	sums[column] += seconds;
}

/*
 * The threads that wait on an object for the same thing. Conditions that were made together share a
 * name though they mean different things, so for them the waiting function counts too.
 */
struct queue {
	const struct contended_lock *lock;
	const char *function;
};

static bool is_in_queue(const struct thread_wait *wait, struct queue queue)
{
	return g_strcmp0(wait->object, queue.lock->name) == 0 &&
	       (queue.lock->kind != LOCK_CONDITION ||
		g_strcmp0(wait->place.name, queue.function) == 0);
}

/* The share of the waiting that is matched by being waited for, directly or as the source. */
static double mutual_share(const struct point_evidence *evidence, struct queue queue, bool directly)
{
	g_autoptr(GHashTable) by_thread = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	double total = 0, mutual = 0;
	FOR_EACH(wait, evidence->run->contention.waits) {
		if (!wait->by.tid || !is_in_queue(wait, queue))
			continue;
		add_seconds(by_thread, wait->tid, 0, seconds_of(wait));
		add_seconds(by_thread, directly ? wait->by.tid : wait->source.tid ?: wait->by.tid, 1,
			    seconds_of(wait));
		total += seconds_of(wait);
	}
	g_autoptr(GList) all = g_hash_table_get_values(by_thread);
	for (const GList *item = all; item; item = item->next) {
		const double *sums = item->data;
		mutual += fmin(sums[0], sums[1]);
	}
	return total > 0 ? mutual / total : 0;
}

/*
 * Whether those who wait are also those who are waited for, as in a queue of writers or at a
 * barrier. A pool's idle threads are not: they wake each other for a source that is none of them,
 * or wait for a master who waits for one of them.
 */
static bool is_among_peers(const struct point_evidence *evidence, struct queue queue)
{
	return mutual_share(evidence, queue, false) > 0.4 &&
	       mutual_share(evidence, queue, true) > 0.4;
}

static bool waits_in(const struct point_evidence *evidence, int tid, struct queue queue)
{
	FOR_EACH(wait, evidence->run->contention.waits) {
		if (wait->tid == tid && is_in_queue(wait, queue))
			return true;
	}
	return false;
}

/* A lock is handed on by those who queue for it, whereas a pool is also woken by its master. */
static bool has_outside_waker(const struct point_evidence *evidence, struct queue queue)
{
	double total = 0, outside = 0;
	FOR_EACH(wait, evidence->run->contention.waits) {
		if (!is_in_queue(wait, queue))
			continue;
		total += seconds_of(wait);
		if (wait->basis == BASIS_WAKER && !waits_in(evidence, wait->by.tid, queue))
			outside += seconds_of(wait);
	}
	return outside > 0.15 * total;
}

/*
 * The CPU seconds of the code that ran while workers waited, counting what it ran beside them.
 * Spins are often too brief to tell which code that was, so for them only the longest counts.
 */
static double awaited_code_seconds(const struct point_evidence *evidence, bool spun)
{
	double idle = 0, cpu = 0;
	FOR_EACH(place, evidence->run->contention.ran_alone) {
		double seconds = place->cpu + fmax(0, place->parallel);
		if (place->cpu > 0.15 * place->parallel)
			cpu = spun ? fmax(cpu, seconds) : cpu + seconds;
		idle += place->idle;
	}
	return idle > 0 ? cpu : NAN;
}

/*
 * Peers either take turns or meet. After a meeting all run for a while, and in the same code, which
 * so uses more CPU time than code that only one thread may run at a time could.
 */
static enum wait_kind kind_among_peers(const struct point_evidence *evidence, struct queue queue)
{
	const struct contended_lock *lock = queue.lock;
	if (lock->kind == LOCK_SEMAPHORE || lock->contended > 0.85)
		return WAIT_LOCK;
	bool run_together =
		!overlap_is_lacking(evidence) &&
		evidence_rate(evidence, awaited_code_seconds(evidence, lock->kind == LOCK_SPIN)) >
			1.1;
	/* An object for each waiter makes a queue for a lock, but also a pool that steals work. */
	if (lock->objects > 1)
		return run_together || has_outside_waker(evidence, queue) ? WAIT_UNEXPLAINED
									  : WAIT_LOCK;
	return run_together ? WAIT_IDLE : WAIT_UNEXPLAINED;
}

/*
 * The holder of an unfair lock wakes a waiter, and takes the lock again before that one runs. So
 * the waiting is one-sided, as it is for uneven work, but the waiter makes no progress meanwhile.
 */
static bool may_starve(const struct point_evidence *evidence, struct queue queue)
{
	return queue.lock && !queue.lock->exclusive && queue.lock->waits >= LEAST_LOST_RACES &&
	       !is_among_peers(evidence, queue) && overlap_is_lacking(evidence);
}

/* Whether it is the workers that wake the queue's threads, and not a master or a source of work. */
static bool is_woken_by_workers(const struct point_evidence *evidence, struct queue queue)
{
	double total = 0, by_workers = 0;
	FOR_EACH(wait, evidence->run->contention.waits) {
		if (wait->basis != BASIS_WAKER || !is_in_queue(wait, queue))
			continue;
		total += seconds_of(wait);
		if (wait->by.doing == ACTIVITY_RUNNING &&
		    evidence_thread_works(evidence, wait->by.tid))
			by_workers += seconds_of(wait);
	}
	return by_workers > 0.7 * total;
}

/* The share of the other workers that idled while the code ran. */
static double loneliness(const struct point_evidence *evidence, const struct lone_place *place)
{
	double others = fmax(1, evidence->run->contention.workers - 1);
	return place->idle / others / (place->cpu + fmax(0, place->parallel));
}

/* A producer that limits its consumers runs code of its own, all the time, and beside them. */
static bool is_producer(const struct point_evidence *evidence, const struct lone_place *place)
{
	double seconds = 0;
	FOR_EACH(other, evidence->run->contention.ran_alone)
		seconds += other->threads == 1 && loneliness(evidence, other) > 0.4
				   ? other->cpu + fmax(0, other->parallel)
				   : 0;
	/* Consumers that are woken very often seem to keep it company most of the time. */
	if (loneliness(evidence, place) < 0.6 &&
	    evidence_rate(evidence, place->cpu + fmax(0, place->parallel)) > 0.65)
		return place->threads == 1;
	return place->threads == 1 && evidence_rate(evidence, seconds) > 0.85 &&
	       loneliness(evidence, place) < 0.9;
}

double idle_beside(const struct lone_place *place)
{
	return fmax(0, place->idle - fmax(0, place->locked_out));
}

bool runs_serially(const struct point_evidence *evidence, const struct lone_place *place)
{
	/* The entry without a name is the sum of many small places. */
	if (!place->place.name)
		return loneliness(evidence, place) >= 0.9;
	/* Threads are looked at only now and then, so a brief serial part seems to have company. */
	return place->threads == 1 && loneliness(evidence, place) >= 0.6 &&
	       !is_producer(evidence, place);
}

static bool is_producing(const struct point_evidence *evidence, const struct code_place *code)
{
	FOR_EACH(place, evidence->run->contention.ran_alone) {
		if (g_strcmp0(place->place.name, code->name) == 0)
			return is_producer(evidence, place);
	}
	return false;
}

static bool is_outside(enum activity activity)
{
	return activity == ACTIVITY_IO || activity == ACTIVITY_TIMER || activity == ACTIVITY_POLL ||
	       activity == ACTIVITY_OTHER;
}

/* A source that mostly sleeps is still found running at the end of many waits, as it wakes them. */
static bool source_is_outside(const struct point_evidence *evidence, const struct thread_wait *wait)
{
	double all = 0, outside = 0;
	FOR_EACH(other, evidence->run->contention.waits) {
		if (other->source.tid != wait->source.tid ||
		    g_strcmp0(other->object, wait->object) != 0)
			continue;
		all += seconds_of(other);
		outside += is_outside(other->source.doing) ? seconds_of(other) : 0;
	}
	/* At a look or two, any thread that happens to sleep can be taken for the source. */
	return outside > 0.3 * all &&
	       evidence_rate(evidence, outside) * evidence->run->contention.looks > 4;
}

static enum wait_kind kind_for_thread(const struct point_evidence *evidence,
				      const struct thread_wait *wait,
				      const struct contended_lock *lock)
{
	struct queue queue = { lock, wait->place.name };
	if (lock && is_among_peers(evidence, queue)) {
		/* A pool's threads wait for each other at times, and for their master at others. */
		enum wait_kind kind = kind_among_peers(evidence, queue);
		if (kind != WAIT_UNEXPLAINED || !(wait->slept > 0) ||
		    waits_in(evidence, wait->source.tid, queue))
			return kind;
	}
	if (source_is_outside(evidence, wait))
		return WAIT_DEPENDENCY;
	if (wait->source.doing != ACTIVITY_RUNNING)
		return WAIT_UNEXPLAINED;
	if (may_starve(evidence, queue))
		return is_woken_by_workers(evidence, queue) ? WAIT_LOCK : WAIT_UNEXPLAINED;
	return is_producing(evidence, &wait->source.place) ? WAIT_DEPENDENCY : WAIT_IDLE;
}

/* Where the awaited thread itself waited on an object, that one is the cause. */
static const struct contended_lock *object_of(const struct point_evidence *evidence,
					      const struct thread_wait *wait)
{
	const struct contended_lock *next =
		wait->by.doing == ACTIVITY_OBJECT ? evidence_lock(evidence, wait->by.object) : NULL;
	const struct contended_lock *own = evidence_lock(evidence, wait->object);
	return next && (next->exclusive || (own && own->exclusive)) ? next : own;
}

/* A server's idle connections look so. server_waits.c picks out those of its waits that cost. */
static bool may_await_request(enum activity activity)
{
	return activity == ACTIVITY_IO || activity == ACTIVITY_POLL || activity == ACTIVITY_WAKE_UP;
}

static enum wait_kind kind_of(const struct point_evidence *evidence, const struct thread_wait *wait,
			      const struct contended_lock *lock)
{
	if (!evidence_wait_matters(evidence, wait))
		return WAIT_HARMLESS;
	if (lock && lock->kind == LOCK_BARRIER)
		return WAIT_IDLE;
	/* A runtime's idle threads spin, in nameless code, on a word that looks like a held lock.
	 */
	bool one_sided_spin = lock && lock->kind == LOCK_SPIN && !wait->place.file &&
			      !is_among_peers(evidence, (struct queue){ lock });
	if (lock && lock->exclusive && !one_sided_spin)
		return WAIT_LOCK;
	/* Idle threads of a pool queue for the lock behind which one of them waits for work. */
	if (!evidence_waiter_is_worker(evidence, wait))
		return WAIT_HARMLESS;
	if (evidence->serves &&
	    (may_await_request(wait->on) || may_await_request(wait->source.doing)))
		return WAIT_HARMLESS;
	if (wait->by.tid)
		return kind_for_thread(evidence, wait, lock);
	return !lock && (wait->on == ACTIVITY_IO || wait->on == ACTIVITY_TIMER) ? WAIT_IO
										: WAIT_UNEXPLAINED;
}

bool wait_groups_match(const struct wait_group *a, const struct wait_group *b)
{
	if (a->lock && b->lock && g_strcmp0(a->lock->name, b->lock->name) == 0)
		return a->lock->kind != LOCK_CONDITION ||
		       g_strcmp0(a->longest->place.name, b->longest->place.name) == 0;
	/* An object without a name may be called otherwise in another run. */
	return (a->kind == WAIT_LOCK) == (b->kind == WAIT_LOCK) &&
	       a->longest->on == b->longest->on && !(a->lock && a->lock->named) &&
	       g_strcmp0(a->longest->place.name, b->longest->place.name) == 0;
}

static struct wait_group *group_for(GArray *groups, const struct wait_group *wanted)
{
	for (guint i = 0; i < groups->len; i++) {
		struct wait_group *group = &g_array_index(groups, struct wait_group, i);
		if (group->kind == wanted->kind && group->lock == wanted->lock &&
		    wait_groups_match(group, wanted))
			return group;
	}
	g_array_append_vals(groups, wanted, 1);
	return &g_array_index(groups, struct wait_group, groups->len - 1);
}

static int longest_first(const void *left, const void *right)
{
	const struct wait_group *a = left, *b = right;
	double difference = b->slept + b->spun - a->slept - a->spun;
	return (difference > 0) - (difference < 0);
}

void wait_groups_sort(GArray *groups)
{
	g_array_sort(groups, longest_first);
}

static bool sleeps_below(const struct wait_group *sleep, const char *function)
{
	if (!sleep->lock || !sleep->lock->waiters.len)
		return false;
	FOR_EACH(name, sleep->lock->waiters.items[0]->stack) {
		if (g_strcmp0(name, function) == 0)
			return true;
	}
	return false;
}

/* Threads that spin for their turn and then fall asleep wait for the same thing all along. */
static void explain_sleep_after_spinning(GArray *groups)
{
	for (guint i = 0; i < groups->len; i++) {
		const struct wait_group *spin = &g_array_index(groups, struct wait_group, i);
		if (spin->kind != WAIT_LOCK || spin->lock->kind != LOCK_SPIN)
			continue;
		for (guint j = 0; j < groups->len; j++) {
			struct wait_group *sleep = &g_array_index(groups, struct wait_group, j);
			if (sleep->kind == WAIT_UNEXPLAINED && spin->spun > sleep->slept / 4 &&
			    sleeps_below(sleep, spin->longest->place.name))
				sleep->kind = WAIT_LOCK;
		}
	}
}

static GArray *group_waits(const struct point_evidence *evidence, bool with_harmless)
{
	GArray *groups = g_array_new(false, false, sizeof(struct wait_group));
	FOR_EACH(wait, evidence->run->contention.waits) {
		const struct contended_lock *lock = object_of(evidence, wait);
		struct wait_group wanted = { kind_of(evidence, wait, lock), lock, wait };
		/* A harmless wait for a lock is a helper thread's, or is for a thread that waits.
		 */
		if (wanted.kind == WAIT_HARMLESS && (!with_harmless || (lock && lock->exclusive)))
			continue;
		struct wait_group *group = group_for(groups, &wanted);
		group->slept += evidence_rate(evidence, fmax(0, wait->slept));
		if (lock && lock->exclusive && evidence_thread_is_extra(evidence, wait->tid))
			group->slept_by_extras += evidence_rate(evidence, fmax(0, wait->slept));
		group->spun += evidence_rate(evidence, fmax(0, wait->spun));
		group->starves = group->starves ||
				 (wanted.kind == WAIT_LOCK &&
				  may_starve(evidence, (struct queue){ lock, wait->place.name }));
		if (seconds_of(wait) > seconds_of(group->longest))
			group->longest = wait;
	}
	explain_sleep_after_spinning(groups);
	wait_groups_sort(groups);
	return groups;
}

GArray *wait_groups(const struct point_evidence *evidence)
{
	return group_waits(evidence, false);
}

GArray *wait_groups_with_harmless(const struct point_evidence *evidence)
{
	return group_waits(evidence, true);
}
