#include "analysis/bottlenecks.h"

enum {
	MOST_BOTTLENECKS = 5
};

/* A smaller part of the loss, or of the speed-up that the CPUs allow, is within the noise. */
static const double LEAST_OF_LOSS = 0.1, LEAST_OF_IDEAL = 0.04;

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

/* A gain, such as from a larger sum of caches, would leave the losses above the whole loss. */
static void offset_gains(const struct diagnosis *diagnosis)
{
	double sum = 0, lost = diagnosis->scaling->lost;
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
	double least = fmax(LEAST_OF_LOSS * (diagnosis->scaling->lost - surplus),
			    LEAST_OF_IDEAL * (diagnosis->ideal - surplus));
	list_sort(list, largest_first);
	unsigned kept = MIN(1, list->len);
	while (kept < MIN(list->len, MOST_BOTTLENECKS) && list->items[kept]->lost >= least)
		kept++;
	model_truncate(bottleneck, list, kept);
}

/* What would limit the speed-up next: the CPUs, or another lock that is held for much of the time.
 */
static double next_limit(const struct diagnosis *diagnosis, const struct bottleneck *fixed)
{
	const struct result *result = diagnosis->result;
	double cpus =
		point_usable_cpus(result, diagnosis->own.point) * MAX(1, result->plan.merged_ranks);
	double limit = fmin(diagnosis->ideal, cpus / diagnosis->base.cpu);
	if (fixed->kind == BOTTLENECK_OVERSUBSCRIBED)
		limit = diagnosis->ideal;
	FOR_EACH(lock, diagnosis->own.run->contention.locks) {
		if (lock->kind == LOCK_MUTEX && lock->objects <= 1 && lock->held > 0 &&
		    g_strcmp0(lock->name, fixed->object) != 0)
			limit = fmin(limit, diagnosis->speedup / lock->held);
	}
	return fmax(limit, diagnosis->speedup);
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
		double ideal = diagnosis->ideal -
			       (bottleneck->kind == BOTTLENECK_OVERSUBSCRIBED ? 0 : surplus);
		bottleneck->speedup_without =
			fmin(diagnosis->speedup * ideal / (ideal - bottleneck->lost),
			     next_limit(diagnosis, bottleneck));
	}
}

void bottlenecks_find(struct diagnosis *diagnosis)
{
#define CLAIM(name) name##_claim(diagnosis);
	CAUSES(CLAIM)
	offset_gains(diagnosis);
	drop_small(diagnosis);
	estimate_gains(diagnosis);
}
