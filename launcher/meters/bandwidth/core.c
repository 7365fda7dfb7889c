/* The target's own traffic, estimated from core events that take in prefetches. */
#include <errno.h>

#include "base/error.h"
#include "meters/bandwidth/event_sum.h"
#include "meters/bandwidth/tasks.h"
#include "perf/cpu_kind.h"
#include "perf/events.h"
#include "perf/pmu.h"

enum {
	LINE_BYTES = 64
};

#define OFFCORE(event, response) "cpu/config=" #event ",config1=" #response "/"
#define INTEL_WRITES "writes are ownership requests and streaming stores that probably reach memory"
#define ZEN_READS "L1 fills from memory plus L2 prefetches that missed L3, whose sum is unverified"

struct recipe {
	int cpus;
	const char *reads, *writes; /* event lists */
	const char *bias;
	bool only_if_asked; /* it is too far from memory traffic to pass for it unasked */
	const char *needs;  /* an event that sysfs must list */
};

/* Best first. Intel has two registers for these events, so three have to take turns. */
static const struct recipe recipes[] = {
	{ CPU_SAPPHIRE_RAPIDS, OFFCORE(0x12a, 0x73c004477) "," OFFCORE(0x12a, 0x94002380),
	  OFFCORE(0x12a, 0xfbff80822), INTEL_WRITES },
	{ CPU_SAPPHIRE_RAPIDS, OFFCORE(0x12a, 0x73c004477), OFFCORE(0x12a, 0xfbff80822),
	  "misses prefetches into L3 alone; " INTEL_WRITES },
	{ CPU_ICE_LAKE_SERVER, OFFCORE(0x1b7, 0x73c000477) "," OFFCORE(0x1b7, 0x94002380),
	  OFFCORE(0x1b7, 0xfbff80822), INTEL_WRITES },
	{ CPU_ICE_LAKE_SERVER, OFFCORE(0x1b7, 0x73c000477), OFFCORE(0x1b7, 0xfbff80822),
	  "misses prefetches into L3 alone; " INTEL_WRITES },
	{ CPU_SKYLAKE_SERVER, OFFCORE(0x1b7, 0x3fbc0005b3), NULL,
	  "data reads, prefetches and ownership requests that missed L3; another socket's cache "
	  "may have served some" },
	{ CPU_ZEN5, "r100004865", NULL, "L2 fills from memory or devices" },
	{ CPU_ZEN3 | CPU_ZEN4, "r4844,rff72", NULL, ZEN_READS },
	{ CPU_ZEN2, "r4843,r485a,rff72", NULL, ZEN_READS },
	{ CPU_NEOVERSE, "l2d_cache_refill", "l2d_cache_wb",
	  "L2 refills and write-backs, an upper bound: the outer caches serve some", true,
	  "l2d_cache_refill" },
};

struct directed_events {
	struct event_list *lists[2]; /* of reads, and of writes */
};

static void directed_events_clear(struct directed_events *events)
{
	for (size_t i = 0; i < G_N_ELEMENTS(events->lists); i++)
		g_clear_pointer(&events->lists[i], event_list_free);
}
typedef struct directed_events DirectedEvents;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DirectedEvents, directed_events_clear)

static bool resolve(const char *names, struct event_list **list, GError **error)
{
	*list = event_list_parse(names ? names : "", error);
	const char *reason = *list ? event_list_first_reason(*list) : NULL;
	return reason ? FAIL(error, "%s", reason) : *list != NULL;
}

static bool fit_beside(const struct directed_events *events, const struct settings *settings)
{
	g_autoptr(EventList) counted =
		event_list_parse_beside(settings->events, settings->sample_event, NULL);
	const struct event_list *lists[] = { counted, events->lists[TRAFFIC_READ],
					     events->lists[TRAFFIC_WRITE], NULL };
	return counted && event_lists_fit(lists);
}

static bool open_on_tasks(struct event_sum *event_sum, struct perf_event_attr attr,
			  const GArray *tasks, GError **error)
{
	attr.inherit = 1;
	for (guint i = 0; i < tasks->len; i++) {
		int refusal = event_sum_open(event_sum, &attr, g_array_index(tasks, pid_t, i), -1);
		/* A thread may have ended since it was listed. */
		if (refusal && (refusal != ESRCH || tasks->len == 1)) {
			g_autofree char *reason = perf_explain_refusal(refusal);
			return FAIL(error, "%s", reason);
		}
	}
	return true;
}

static struct event_sum *open_events(const struct directed_events *events,
				     const struct recipe *recipe,
				     const struct meter_context *context, GError **error)
{
	bool user_only = event_list_attr(events->lists[TRAFFIC_READ], 0)->exclude_kernel;
	g_autofree char *bias =
		g_strconcat(recipe->bias, user_only ? "; user mode only" : "", NULL);
	g_autoptr(Tally) event_sum = event_sum_new(g_intern_string(bias), true);
	g_autoptr(GArray) tasks = target_tasks(context);
	for (int direction = TRAFFIC_READ; direction <= TRAFFIC_WRITE; direction++) {
		const struct event_list *list = events->lists[direction];
		for (size_t i = 0; i < event_list_counter_count(list); i++) {
			event_sum_add(event_sum, direction, LINE_BYTES);
			if (!open_on_tasks(event_sum, *event_list_attr(list, i), tasks, error))
				return NULL;
		}
	}
	return g_steal_pointer(&event_sum);
}

static void *start(const struct meter_context *context, bool asked, GError **error)
{
	g_auto(GStrv) cores = pmu_core_names();
	if (!*cores) {
		(void)ABSENT(error, NO_PMU);
		return NULL;
	}
	const char *obstacle =
		"no event of this CPU is known to count memory traffic with prefetches";
	enum cpu_kind kind = cpu_kind_detect();
	for (const struct recipe *recipe = recipes; recipe < recipes + G_N_ELEMENTS(recipes);
	     recipe++) {
		if (!(recipe->cpus & kind) ||
		    (recipe->needs && !pmu_cores_have_event(recipe->needs)))
			continue;
		if (recipe->only_if_asked && !asked) {
			obstacle =
				"this CPU counts only an upper bound, which --bandwidth core gives";
			continue;
		}
		g_auto(DirectedEvents) events = { 0 };
		if (!resolve(recipe->reads, &events.lists[TRAFFIC_READ], error) ||
		    !resolve(recipe->writes, &events.lists[TRAFFIC_WRITE], error))
			return NULL;
		if (asked || fit_beside(&events, context->settings))
			return open_events(&events, recipe, context, error);
		obstacle = "its events would have to take turns with the other counters, which "
			   "makes all of them estimates; count fewer events with -e, or accept "
			   "that with --bandwidth core";
	}
	(void)FAIL(error, "%s", obstacle);
	return NULL;
}

const struct bandwidth_source core_source = {
	.kind = BANDWIDTH_CORE,
	.start = start,
	.read = event_sum_read,
	.take = event_sum_take,
	.stop = event_sum_free,
};
