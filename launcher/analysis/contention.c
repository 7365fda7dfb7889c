#include "analysis/contention.h"

#include "model/locks.h"

/* Adds one run's share to a mean, which stays null until some run has the figure. */
static void add_share(double *mean, double value, double share)
{
	if (!isnan(value))
		*mean = (isnan(*mean) ? 0 : *mean) + value * share;
}

/* The list's item whose text `member` equals that of `like`, or NULL. */
#define FIND_LIKE(list, like, member)                                                              \
	({                                                                                         \
		__typeof__(*(list)->items) found = NULL;                                           \
		FOR_EACH(item, *(list))                                                            \
			found = g_strcmp0(item->member, (like)->member) == 0 ? item : found;       \
		found;                                                                             \
	})

static void add_sites(struct lock_site_list *means, const struct lock_site_list *sites,
		      double share)
{
	FOR_EACH(site, *sites) {
		struct lock_site *mean = FIND_LIKE(means, site, place.name);
		if (!mean) {
			mean = list_add(means, model_copy(lock_site, site));
			mean->seconds = NAN;
		}
		add_share(&mean->seconds, site->seconds, share);
	}
	list_sort(means, lock_site_order);
}

static void add_lock(struct contended_lock_list *means, const struct contended_lock *lock,
		     double share)
{
	struct contended_lock *mean = FIND_LIKE(means, lock, name);
	if (!mean) {
		mean = model_append(contended_lock, means);
		text_set(&mean->name, lock->name);
		text_set(&mean->address, lock->address);
		mean->named = lock->named;
	}
	mean->objects = MAX(mean->objects, lock->objects);
	mean->kind = mean->kind ?: lock->kind;
	mean->exclusive |= lock->exclusive;
	mean->basis = mean->basis ?: lock->basis;
	add_share(&mean->slept, lock->slept, share);
	add_share(&mean->spun, lock->spun, share);
	add_share(&mean->calls, lock->calls, share);
	add_share(&mean->waits, lock->waits, share);
	add_share(&mean->held, lock->held, share);
	add_share(&mean->contended, lock->contended, share);
	add_sites(&mean->waiters, &lock->waiters, share);
	add_sites(&mean->holders, &lock->holders, share);
}

static void add_lone_place(struct lone_place_list *means, const struct lone_place *lone,
			   double share)
{
	struct lone_place *mean = FIND_LIKE(means, lone, place.name);
	if (!mean) {
		mean = model_append(lone_place, means);
		model_assign(code_place, &mean->place, &lone->place);
	}
	add_share(&mean->cpu, lone->cpu, share);
	add_share(&mean->idle, lone->idle, share);
	add_share(&mean->locked_out, lone->locked_out, share);
	add_share(&mean->absent, lone->absent, share);
	add_share(&mean->parallel, lone->parallel, share);
	mean->threads = MAX(mean->threads, lone->threads);
}

static bool has_evidence(const struct point *point, const struct run *run)
{
	return run_succeeded(run) && run->contention.looks > 0 &&
	       point_takes_contention_from(point, run);
}

void contention_derive(struct point *point)
{
	struct contention *means = &point->contention;
	const struct run *last = NULL;
	double count = 0;
	model_clear(contention, means);
	FOR_EACH(run, point->runs)
		count += has_evidence(point, run);
	FOR_EACH(run, point->runs) {
		if (!has_evidence(point, run))
			continue;
		last = run;
		FOR_EACH(lock, run->contention.locks)
			add_lock(&means->locks, lock, 1 / count);
		FOR_EACH(lone, run->contention.ran_alone)
			add_lone_place(&means->ran_alone, lone, 1 / count);
		add_share(&means->workers, run->contention.workers, 1 / count);
		add_share(&means->looks, run->contention.looks, 1 / count);
	}
	if (!last)
		return;
	FOR_EACH(wait, last->contention.waits)
		list_add(&means->waits, model_copy(thread_wait, wait));
	list_sort(&means->locks, contended_lock_order);
	list_sort(&means->ran_alone, lone_place_order);
}
