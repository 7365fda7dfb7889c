/* The listed perf events, opened from outside on one thread. */
#ifndef METERS_USAGE_COUNTER_SET_H
#define METERS_USAGE_COUNTER_SET_H

#include "perf/events.h"
#include "preload/shared.h"

enum counter_scope {
	COUNT_THREAD,
	COUNT_FAMILY,		/* with the threads and processes that it starts from now on */
	COUNT_FAMILY_FROM_EXEC, /* the same, of a process that is held before its exec */
};

struct counter_set;

/* NULL if the list has no perf events, or they cannot all be opened. */
struct counter_set *counter_set_open(const struct event_list *events, pid_t tid,
				     enum counter_scope scope);
void counter_set_close(struct counter_set *set);

/* Adds the counts so far, which remain readable after the thread's end. */
bool counter_set_add(const struct counter_set *set, struct raw_count *counts);

#endif
