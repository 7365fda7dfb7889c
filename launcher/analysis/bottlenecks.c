#include "analysis/bottlenecks.h"

enum {
	MOST_BOTTLENECKS = 5,
	FEW_LOOKS = 10,
};

/* A smaller part of the loss, or of the speed-up that the CPUs allow, is within the noise. */
static const double LEAST_OF_LOSS = 0.1, LEAST_OF_IDEAL = 0.04;

/* Beside a larger loss of unknown cause, less thread time than this, or three looks, is chance. */
static const double LEAST_SECONDS_BESIDE_UNKNOWN = 0.03;

static int largest_first(const struct bottleneck *a, const struct bottleneck *b)
{
	return (b->lost > a->lost) - (b->lost < a->lost);
}

static double lost_to(const struct diagnosis *diagnosis, enum bottleneck_kind kind)
{
	double sum = 0;
	FOR_EACH(bottleneck, diagnosis->scaling->bottlenecks)
		sum += bottleneck->kind == kind ? bottleneck->lost : 0;
	return sum;
}

/* Threads that take turns by a condition or a flag also use a mutex, or spin before they sleep. */
static bool is_queue(const struct diagnosis *diagnosis, const struct bottleneck *bottleneck)
{
	const struct contended_lock *lock = evidence_lock(&diagnosis->own, bottleneck->object);
	return bottleneck->kind == BOTTLENECK_LOCK && lock && !lock->exclusive;
}

static bool have_one_cure(const struct diagnosis *diagnosis, const struct bottleneck *a,
			  const struct bottleneck *b)
{
	return a->kind == b->kind && a->holder && g_strcmp0(a->holder, b->holder) == 0 &&
	       (a->kind == BOTTLENECK_DEPENDENCY || is_queue(diagnosis, a) ||
		is_queue(diagnosis, b));
}

/* The largest takes over the others' losses, or each would promise only a part of the gain. */
static void join_by_cure(const struct diagnosis *diagnosis)
{
	struct bottleneck_list *list = &diagnosis->scaling->bottlenecks;
	list_sort(list, largest_first);
	for (unsigned i = 0; i < list->len; i++) {
		struct bottleneck *first = list->items[i];
		for (unsigned j = i + 1; j < list->len && first->lost > 0; j++) {
			struct bottleneck *other = list->items[j];
			if (!have_one_cure(diagnosis, first, other))
				continue;
			if (other->kind == BOTTLENECK_LOCK && other->lost > first->lost / 10)
				bottleneck_note(first, "that includes %s", other->object);
			first->lost += diagnosis_take(&other->lost, INFINITY);
		}
	}
}

/* A gain, such as from a larger sum of caches, would leave the losses above the whole loss. */
static void offset_gains(const struct diagnosis *diagnosis)
{
	double sum = 0, lost = diagnosis_lost(diagnosis);
	FOR_EACH(bottleneck, diagnosis->scaling->bottlenecks)
		sum += bottleneck->lost;
	FOR_EACH(bottleneck, diagnosis->scaling->bottlenecks)
		bottleneck->lost *= sum > lost ? lost / sum : 1;
}

/* Too many threads can dwarf a real finding, so each is held against the loss without that. */
static void drop_small(const struct diagnosis *diagnosis)
{
	struct bottleneck_list *list = &diagnosis->scaling->bottlenecks;
	double surplus = lost_to(diagnosis, BOTTLENECK_OVERSUBSCRIBED);
	double least =
		fmax(LEAST_OF_LOSS * (diagnosis_lost(diagnosis) - surplus),
		     LEAST_OF_IDEAL * fmax(diagnosis->ideal - surplus, fmin(diagnosis->ideal, 2)));
	list_sort(list, largest_first);
	if (list->len && list->items[0]->kind == BOTTLENECK_UNKNOWN)
		least = fmax(least, evidence_rate(&diagnosis->own, LEAST_SECONDS_BESIDE_UNKNOWN) /
					    diagnosis->unit);
	unsigned kept = MIN(1, list->len);
	while (kept < MIN(list->len, MOST_BOTTLENECKS) && list->items[kept]->lost >= least)
		kept++;
	model_truncate(bottleneck, list, kept);
}

/* What would limit the speed-up next: the CPUs, or another lock that is held for much of the time.
 */
static double next_limit(const struct diagnosis *diagnosis, const struct bottleneck *fixed)
{
	double limit = fmin(diagnosis->ideal, diagnosis_cpus(diagnosis) / diagnosis->base.cpu);
	if (fixed->kind == BOTTLENECK_OVERSUBSCRIBED)
		limit = diagnosis->ideal;
	FOR_EACH(lock, diagnosis->own.run->contention.locks) {
		bool is_part = is_queue(diagnosis, fixed) && lock->holders.len &&
			       g_strcmp0(lock->holders.items[0]->place.name, fixed->holder) == 0;
		if (lock->kind == LOCK_MUTEX && lock->objects <= 1 && lock->held > 0 && !is_part &&
		    g_strcmp0(lock->name, fixed->object) != 0)
			limit = fmin(limit, diagnosis->speedup / lock->held);
	}
	return fmax(limit, diagnosis->speedup);
}

/*
 * Nothing shows how much of a serial part can run in parallel, or how much faster a source or a
 * device can get. And an estimate that reaches the limit leaves no room for any hidden cause.
 */
static bool is_only_a_bound(const struct bottleneck *bottleneck, double limit)
{
	return bottleneck->kind == BOTTLENECK_SERIAL || bottleneck->kind == BOTTLENECK_DEPENDENCY ||
	       bottleneck->kind == BOTTLENECK_IO || bottleneck->speedup_without > 0.95 * limit;
}

/* A fix takes the bottleneck's share of the thread time out of each unit of work. */
static void estimate_gains(const struct diagnosis *diagnosis)
{
	double surplus = lost_to(diagnosis, BOTTLENECK_OVERSUBSCRIBED);
	FOR_EACH(bottleneck, diagnosis->scaling->bottlenecks) {
		/* Clients that stopped waiting for one thing might only queue for the next. */
		if (bottleneck->kind == BOTTLENECK_UNKNOWN ||
		    bottleneck->kind == BOTTLENECK_CLIENT || diagnosis->own.point->counts_clients)
			continue;
		/* Threads that seldom ran at once have not shown how they would contend. */
		if (bottleneck->kind == BOTTLENECK_OVERSUBSCRIBED && bottleneck->object)
			continue;
		double ideal = diagnosis->ideal -
			       (bottleneck->kind == BOTTLENECK_OVERSUBSCRIBED ? 0 : surplus);
		double limit = next_limit(diagnosis, bottleneck);
		bottleneck->speedup_without =
			fmin(diagnosis->speedup * ideal / (ideal - bottleneck->lost), limit);
		bottleneck->speedup_is_bound = is_only_a_bound(bottleneck, limit);
	}
}

static void note_few_looks(const struct diagnosis *diagnosis)
{
	const struct bottleneck_list *list = &diagnosis->scaling->bottlenecks;
	double looks = diagnosis->own.run->contention.looks;
	if (list->len && diagnosis->own.has_waits && looks < FEW_LOOKS)
		bottleneck_note(list->items[0],
				"this rests on only %.0f reading%s of the threads' states, so "
				"confirm it with a longer run",
				looks, looks == 1 ? "" : "s");
}

void bottlenecks_find(struct diagnosis *diagnosis)
{
#define CLAIM(name) name##_claim(diagnosis);
	CAUSES(CLAIM)
	join_by_cure(diagnosis);
	offset_gains(diagnosis);
	drop_small(diagnosis);
	estimate_gains(diagnosis);
	note_few_looks(diagnosis);
}
