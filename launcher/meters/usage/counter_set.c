#include "meters/usage/counter_set.h"

#include <sys/resource.h>
#include <unistd.h>

enum {
	/* Counters leave these descriptors free, for /proc and the result's files. */
	SPARE_DESCRIPTORS = 64
};

struct counter_set {
	size_t count;
	int fds[MAX_COUNTERS];
};

static int open_counter(const struct perf_event_attr *attr, pid_t tid, int leader)
{
	struct rlimit limit;
	int fd = perf_open(attr, tid, -1, leader);
	if (fd < 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
	    (rlim_t)fd + SPARE_DESCRIPTORS < limit.rlim_cur)
		return fd;
	close(fd);
	return -1;
}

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
		size_t leader = event_list_leader(events, set->count);
		set->fds[set->count] =
			open_counter(&attr, tid, leader < set->count ? set->fds[leader] : -1);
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
