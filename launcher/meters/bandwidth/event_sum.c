#include "meters/bandwidth/event_sum.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "base/error.h"
#include "perf/events.h"

struct tallied_event {
	enum direction direction;
	double bytes_per_count;
	struct count sum;
};

struct counter {
	int descriptor;
	guint event;
	uint64_t last[3]; /* value, time enabled, time running */
};

struct event_sum {
	const char *bias;
	bool inferred;
	GArray *events;
	GArray *counters;
};

struct event_sum *event_sum_new(const char *bias, bool inferred)
{
	struct event_sum *event_sum = g_new(struct event_sum, 1);
	*event_sum = (struct event_sum){ bias, inferred,
					 g_array_new(false, false, sizeof(struct tallied_event)),
					 g_array_new(false, false, sizeof(struct counter)) };
	return event_sum;
}

void event_sum_free(void *state)
{
	struct event_sum *event_sum = state;
	for (guint i = 0; i < event_sum->counters->len; i++)
		close(g_array_index(event_sum->counters, struct counter, i).descriptor);
	g_array_unref(event_sum->counters);
	g_array_unref(event_sum->events);
	g_free(event_sum);
}

void event_sum_add(struct event_sum *event_sum, enum direction direction, double bytes_per_count)
{
	struct tallied_event event = { direction, bytes_per_count };
	g_array_append_val(event_sum->events, event);
}

int event_sum_open(struct event_sum *event_sum, const struct perf_event_attr *attr, pid_t pid,
		   int cpu)
{
	struct perf_event_attr timed = *attr;
	timed.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	struct counter counter = { perf_open(&timed, pid, cpu, -1), event_sum->events->len - 1 };
	if (counter.descriptor < 0)
		return errno;
	g_array_append_val(event_sum->counters, counter);
	return 0;
}

bool event_sum_read(void *state, bool ends_interval, GError **error)
{
	struct event_sum *event_sum = state;
	for (guint i = 0; i < event_sum->counters->len; i++) {
		struct counter *counter = &g_array_index(event_sum->counters, struct counter, i);
		uint64_t now[G_N_ELEMENTS(counter->last)];
		if (read(counter->descriptor, now, sizeof now) != sizeof now)
			return FAIL(error, "a counter could not be read");
		if (ends_interval) {
			struct count *sum = &g_array_index(event_sum->events, struct tallied_event,
							   counter->event)
						     .sum;
			sum->value += (double)(now[0] - counter->last[0]);
			sum->enabled += (double)(now[1] - counter->last[1]);
			sum->running += (double)(now[2] - counter->last[2]);
		}
		memcpy(counter->last, now, sizeof now);
	}
	return true;
}

bool event_sum_take(void *state, struct traffic *traffic, GError **error)
{
	struct event_sum *event_sum = state;
	traffic->bias = event_sum->bias;
	traffic->inferred = event_sum->inferred;
	for (guint i = 0; i < event_sum->events->len; i++) {
		struct tallied_event *event =
			&g_array_index(event_sum->events, struct tallied_event, i);
		double coverage = count_coverage(&event->sum);
		double *bytes = &traffic->bytes[event->direction];
		*bytes = (isnan(*bytes) ? 0 : *bytes) +
			 event->sum.value / coverage * event->bytes_per_count;
		traffic->coverage = fmin(traffic->coverage, coverage);
		event->sum = (struct count){ 0 };
	}
	if (traffic->coverage <= 0)
		return FAIL(error, "its events take turns, and the window ended before each of "
				   "them was counted");
	return true;
}
