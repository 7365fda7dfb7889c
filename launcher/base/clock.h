/* The launcher's side of the clock that the agent stamps with. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* Whether ticks come from a system call, because the processor's counter cannot be trusted. */
bool clock_is_slow(void);

/* The time in ticks. Each call also refines the conversions below. */
uint64_t clock_now(void);

double clock_seconds(double ticks);
uint64_t clock_ticks(double seconds);

/* For sorting: negative if `a` is the smaller. */
static inline int clock_order(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* Converts a recent CLOCK_MONOTONIC_RAW stamp, such as a perf record's. */
uint64_t clock_from_raw_ns(uint64_t ns);

#endif
