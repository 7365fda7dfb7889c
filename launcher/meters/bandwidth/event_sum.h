/* Perf events whose counts stand for bytes: what the uncore and core sources share. */
#ifndef METERS_BANDWIDTH_EVENT_SUM_H
#define METERS_BANDWIDTH_EVENT_SUM_H

#include <linux/perf_event.h>

#include "meters/bandwidth/source.h"

struct tally;

struct tally *tally_new(const char *bias, bool inferred);
/* Begins another event. It is counted wherever tally_open then opens it. */
void tally_add(struct tally *tally, enum direction direction, double bytes_per_count);
/* 0, or the errno. */
int tally_open(struct tally *tally, const struct perf_event_attr *attr, pid_t pid, int cpu);

/* The members of a source whose state is a tally. */
bool tally_read(void *state, bool ends_interval, GError **error);
bool tally_take(void *state, struct traffic *traffic, GError **error);
void tally_free(void *state);

typedef struct tally Tally;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

#endif
