#include "meters/bandwidth/event_sum.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "perf/events.h"
#include "base/error.h"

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

struct tally {
	const char *bias;
	bool inferred;
	GArray *events;
	GArray *counters;
};

struct tally *tally_new(const char *bias, bool inferred)
{
	struct tally *tally = g_new(struct tally, 1);
	*tally = (struct tally){ bias, inferred,
				 g_array_new(false, false, sizeof(struct tallied_event)),
				 g_array_new(false, false, sizeof(struct counter)) };
	return tally;
}

void tally_free(void *state)
{
	struct tally *tally = state;
	for (guint i = 0; i < tally->counters->len; i++)
		close(g_array_index(tally->counters, struct counter, i).descriptor);
	g_array_unref(tally->counters);
	g_array_unref(tally->events);
	g_free(tally);
}

void tally_add(struct tally *tally, enum direction direction, double bytes_per_count)
{
	struct tallied_event event = { direction, bytes_per_count };
	g_array_append_val(tally->events, event);
}

int tally_open(struct tally *tally, const struct perf_event_attr *attr, pid_t pid, int cpu)
{
	struct perf_event_attr timed = *attr;
	timed.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	struct counter counter = { perf_open(&timed, pid, cpu, -1), tally->events->len - 1 };
	if (counter.descriptor < 0)
		return errno;
	g_array_append_val(tally->counters, counter);
	return 0;
}

bool tally_read(void *state, bool ends_interval, GError **error)
{
	struct tally *tally = state;
	for (guint i = 0; i < tally->counters->len; i++) {
		struct counter *counter = &g_array_index(tally->counters, struct counter, i);
		uint64_t now[G_N_ELEMENTS(counter->last)];
		if (read(counter->descriptor, now, sizeof now) != sizeof now)
			return FAIL(error, "a counter could not be read");
		if (ends_interval) {
			struct count *sum =
				&g_array_index(tally->events, struct tallied_event, counter->event)
					 .sum;
			sum->value += (double)(now[0] - counter->last[0]);
			sum->enabled += (double)(now[1] - counter->last[1]);
			sum->running += (double)(now[2] - counter->last[2]);
		}
		memcpy(counter->last, now, sizeof now);
	}
	return true;
}

bool tally_take(void *state, struct traffic *traffic, GError **error)
{
	struct tally *tally = state;
	traffic->bias = tally->bias;
	traffic->inferred = tally->inferred;
	for (guint i = 0; i < tally->events->len; i++) {
		struct tallied_event *event =
			&g_array_index(tally->events, struct tallied_event, i);
		double coverage = count_coverage(&event->sum);
		double *bytes = &traffic->bytes[event->direction];
		*bytes = (isnan(*bytes) ? 0 : *bytes) +
			 event->sum.value / coverage * event->bytes_per_count;
		traffic->coverage = fmin(traffic->coverage, coverage);
		event->sum = (struct count){ 0 };
	}
	if (traffic->coverage <= 0)
		return FAIL(error,
			    "its events take turns, and the window ended before each had one");
	return true;
}
