/* The clock that the agent and the launcher both stamp with. */
#ifndef PRELOAD_CLOCK_H
#define PRELOAD_CLOCK_H

#include <sys/syscall.h>
#include <time.h>

#include "preload/syscall.h"

static inline uint64_t system_clock_ns(clockid_t clock)
{
	struct timespec now = { 0, 0 };
	OWN_SYSCALL(SYS_clock_gettime, clock, (long)&now, 0, 0, 0, 0);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t ticks_now(bool slow_clock)
{
	return __builtin_expect(slow_clock, 0) ? system_clock_ns(CLOCK_MONOTONIC_RAW)
					       : arch_counter();
}

#endif
