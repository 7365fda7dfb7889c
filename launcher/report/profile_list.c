#include "report/profile_list.h"

static struct profile_meaning sampled_meaning(const cJSON *profile)
{
	double period = json_number(profile, "period");
	double frequency = json_number(profile, "frequency");
	const char *event = json_text(profile, "event");
	if (event && period > 0)
		return (struct profile_meaning){ NULL, event, "count", period, true };
	if (!event && frequency > 0)
		return (struct profile_meaning){ NULL, "cpu", "nanoseconds", 1e9 / frequency,
						 true };
	return (struct profile_meaning){ NULL, "samples", "count", 1 };
}

static void add(GArray *list, const cJSON *point, struct listed_profile profile)
{
	if (profile_exists(point, profile.kind, profile.name))
		g_array_append_val(list, profile);
}

GArray *profile_list(const cJSON *point)
{
	const cJSON *profile = json_get(point, "profile");
	struct profile_meaning sampled = sampled_meaning(profile);
	struct profile_meaning waited = { NULL, "wait", "microseconds", 1 };
	GArray *list = g_array_new(FALSE, FALSE, sizeof(struct listed_profile));
	add(list, point, (struct listed_profile){ PROFILE_CPU, NULL, "cpu", sampled });
	add(list, point, (struct listed_profile){ PROFILE_WAIT, NULL, "wait", waited });
	add(list, point, (struct listed_profile){ PROFILE_IDLE, NULL, "idle", waited });

	const cJSON *member;
	cJSON_ArrayForEach(member, json_members(profile, "others")) {
		const char *name = member->string;
		struct profile_meaning counted = {
			NULL, name, g_str_has_suffix(name, "bytes") ? "bytes" : "count", 1
		};
		add(list, point, (struct listed_profile){ PROFILE_OTHER, name, name, counted });
	}
	cJSON_ArrayForEach(member, json_members(profile, "regions"))
		add(list, point,
		    (struct listed_profile){ PROFILE_REGION, member->string, "region", sampled });
	return list;
}
