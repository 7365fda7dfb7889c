#include "report/profile_list.h"

static struct profile_meaning sampled_meaning(const struct sampling_metrics *sampling)
{
	if (sampling->event && sampling->period > 0)
		return (struct profile_meaning){ NULL, sampling->event, "count", sampling->period,
						 true };
	if (!sampling->event && sampling->frequency > 0)
		return (struct profile_meaning){ NULL, "cpu", "nanoseconds",
						 1e9 / sampling->frequency, true };
	return (struct profile_meaning){ NULL, "samples", "count", 1 };
}

static void add(GArray *list, const struct profile *profile, const char *key,
		struct profile_meaning meaning)
{
	struct listed_profile listed = { profile, key, meaning };
	if (profile->stacks || profile->tree)
		g_array_append_val(list, listed);
}

GArray *profile_list(const struct point *point)
{
	const struct point_profiles *profiles = &point->profile;
	struct profile_meaning sampled = sampled_meaning(&profiles->sampling);
	struct profile_meaning waited = { NULL, "wait", "microseconds", 1 };
	GArray *list = g_array_new(FALSE, FALSE, sizeof(struct listed_profile));
	add(list, &profiles->cpu, "cpu", sampled);
	add(list, &profiles->wait, "wait", waited);
	add(list, &profiles->blame, "blame", waited);
	add(list, &profiles->alone, "alone", waited);
	add(list, &profiles->idle, "idle", waited);
	add(list, &profiles->heap, "heap",
	    (struct profile_meaning){ NULL, "alloc_space", "bytes", 1 });
	add(list, &profiles->heap_calls, "heap_calls",
	    (struct profile_meaning){ NULL, "allocations", "count", 1 });
	add(list, &profiles->heap_peak, "heap_peak",
	    (struct profile_meaning){ NULL, "inuse_space", "bytes", 1 });
	FOR_EACH(other, profiles->others) {
		const char *unit = g_str_has_suffix(other->name, "bytes") ? "bytes" : "count";
		add(list, other, other->name,
		    (struct profile_meaning){ NULL, other->name, unit, 1 });
	}
	FOR_EACH(region, profiles->regions)
		add(list, region, "region", sampled);
	return list;
}
