#include "meters/counter_set.h"

#include <unistd.h>

struct counter_set {
	size_t count;
	int fds[MAX_COUNTERS];
};

struct counter_set *counter_set_open(const struct event_list *events, pid_t tid,
				     enum counter_scope scope)
{
	size_t wanted = event_list_counter_count(events);
	struct counter_set *set = wanted ? g_new0(struct counter_set, 1) : NULL;
	for (; set && set->count < wanted; set->count++) {
		struct perf_event_attr attr = *event_list_attr(events, set->count);
		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		attr.inherit = scope != COUNT_THREAD;
		attr.disabled = attr.enable_on_exec = scope == COUNT_FAMILY_FROM_EXEC;
		set->fds[set->count] = perf_open(&attr, tid, -1, -1);
		if (set->fds[set->count] < 0) {
			counter_set_close(set);
			return NULL;
		}
	}
	return set;
}

void counter_set_close(struct counter_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		close(set->fds[i]);
	g_free(set);
}

bool counter_set_add(const struct counter_set *set, struct raw_count *counts)
{
	for (size_t i = 0; i < set->count; i++) {
		struct raw_count count;
		if (read(set->fds[i], &count, sizeof count) != sizeof count)
			return false;
		counts[i].value += count.value;
		counts[i].enabled += count.enabled;
		counts[i].running += count.running;
	}
	return true;
}
