/* Perf events whose counts stand for bytes: what the uncore and core sources share. */
#ifndef METERS_BANDWIDTH_EVENT_SUM_H
#define METERS_BANDWIDTH_EVENT_SUM_H

#include <linux/perf_event.h>

#include "meters/bandwidth/source.h"

struct event_sum;

struct event_sum *event_sum_new(const char *bias, bool inferred);
/* Begins another event. It is counted wherever event_sum_open then opens it. */
void event_sum_add(struct event_sum *event_sum, enum direction direction, double bytes_per_count);
/* 0, or the errno. */
int event_sum_open(struct event_sum *event_sum, const struct perf_event_attr *attr, pid_t pid,
		   int cpu);

/* The members of a source whose state is a sum. */
bool event_sum_read(void *state, bool ends_interval, GError **error);
bool event_sum_take(void *state, struct traffic *traffic, GError **error);
void event_sum_free(void *state);

typedef struct event_sum Tally;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, event_sum_free)

#endif
