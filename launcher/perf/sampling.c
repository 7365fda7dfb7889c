/* Sampling on an event other than time. */
#include "perf/events.h"

#include "base/error.h"
#include "perf/probe.h"

/* Primes, so that no loop stays in step with them. A busy thread is sampled at about 1 kHz. */
enum {
	PERIOD_OF_FAULTS = 17,
	PERIOD_OF_MISSES = 10007,
	PERIOD_OF_UNKNOWN = 100003,
	PERIOD_OF_ACCESSES = 1000003,
	PERIOD_OF_CYCLES = 3000017,
	PERIOD_OF_CLOCKS = 1003001,
};

static uint64_t software_period(__u64 config)
{
	switch (config) {
	case PERF_COUNT_SW_TASK_CLOCK:
	case PERF_COUNT_SW_CPU_CLOCK:
		return PERIOD_OF_CLOCKS;
	case PERF_COUNT_SW_PAGE_FAULTS:
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
		return PERIOD_OF_FAULTS;
	default:
		return 1;
	}
}

static uint64_t hardware_period(__u64 config)
{
	switch (config) {
	case PERF_COUNT_HW_BRANCH_MISSES:
	case PERF_COUNT_HW_CACHE_MISSES:
		return PERIOD_OF_MISSES;
	case PERF_COUNT_HW_CACHE_REFERENCES:
		return PERIOD_OF_UNKNOWN;
	case PERF_COUNT_HW_BRANCH_INSTRUCTIONS:
		return PERIOD_OF_ACCESSES;
	default:
		return PERIOD_OF_CYCLES;
	}
}

static uint64_t period_for(const struct perf_event_attr *attr)
{
	__u64 config = attr->config & PERF_HW_EVENT_MASK;
	switch (attr->type) {
	case PERF_TYPE_SOFTWARE:
		return software_period(config);
	case PERF_TYPE_TRACEPOINT:
		return 1;
	case PERF_TYPE_HARDWARE:
		return hardware_period(config);
	case PERF_TYPE_HW_CACHE:
		return config >> 16 == PERF_COUNT_HW_CACHE_RESULT_MISS ? PERIOD_OF_MISSES
								       : PERIOD_OF_ACCESSES;
	default:
		return PERIOD_OF_UNKNOWN;
	}
}

GArray *event_sampling_attrs(const char *name, uint64_t *default_period, GError **error)
{
	g_auto(Cores) cores = cores_detect();
	g_autoptr(Event) event = event_resolve(&cores, name, error);
	if (!event)
		return NULL;
	event_probe(&cores, event);
	if (event->reason || event->terms->len != 1) {
		(void)FAIL(error, "cannot sample on %s: %s", name,
			   event->reason ? event->reason
					 : "on this CPU it is made of several events");
		return NULL;
	}
	const struct term *term = &g_array_index(event->terms, struct term, 0);
	*default_period = period_for(event->substituted ? &event->generic : term->attrs);
	GArray *attrs = g_array_new(false, false, sizeof(struct perf_event_attr));
	return g_array_append_vals(attrs, term->attrs, term->attr_count);
}
