/* Whether events of the cores can be counted at the same time, as perf groups. */
#ifndef PERF_GROUP_H
#define PERF_GROUP_H

#include "perf/resolve.h"

/* A group cannot span the PMUs of a hybrid CPU. */
bool on_same_core_pmu(const struct cores *cores, const struct perf_event_attr *one,
		      const struct perf_event_attr *other);

/*
 * Whether each PMU has counters for its part of `attrs` (of struct perf_event_attr) at once, beside
 * the NMI watchdog and other users. The kernel accepts a group that would fit an empty PMU and then
 * never schedules it, so the groups are run for a moment.
 */
bool groups_fit(const struct cores *cores, const GArray *attrs);

#endif
