/* What a thread's counters counted between two readings, however each of them was read. */
#ifndef PRELOAD_CORE_COUNT_CHANGE_H
#define PRELOAD_CORE_COUNT_CHANGE_H

#include "preload/shared.h"

/* A read in user space gives no times, and is made only while the counter has missed none. */
static inline uint64_t time_enabled_between(const struct raw_count *start,
					    const struct raw_count *end, uint64_t if_unknown)
{
	return start->enabled && end->enabled ? end->enabled - start->enabled : if_unknown;
}

/*
 * Replaces the readings in `counts` by their change until `ends`. All counters get the same time
 * enabled. Their own times differ by the system calls that read them, and on a hybrid CPU, where
 * the kinds of core are added up, the difference would pass for time without a counter.
 */
static inline void counts_change(struct raw_count *counts, const struct raw_count *ends,
				 uint32_t count, uint64_t cpu_ns)
{
	uint64_t enabled = UINT64_MAX;
	for (uint32_t i = 0; i < count; i++) {
		uint64_t own = time_enabled_between(&counts[i], &ends[i], UINT64_MAX);
		enabled = own < enabled ? own : enabled;
	}
	if (enabled == UINT64_MAX)
		enabled = cpu_ns + 1;
	for (uint32_t i = 0; i < count; i++) {
		struct raw_count *start = &counts[i];
		const struct raw_count *end = &ends[i];
		uint64_t own = time_enabled_between(start, end, enabled);
		uint64_t missed = (end->enabled - end->running) - (start->enabled - start->running);
		uint64_t running = own > missed ? own - missed : 0;
		start->value = end->value - start->value;
		start->enabled = enabled;
		start->running = running < enabled ? running : enabled;
	}
}

#endif
