/* What test targets share: frames that survive the optimizer, work, and clocks. */
#ifndef TESTS_WORK_H
#define TESTS_WORK_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* A function that keeps its own frame and name. */
#ifdef __clang__
#define REAL_FRAME __attribute__((noinline, unused))
#else
#define REAL_FRAME __attribute__((noipa, unused))
#endif

/* After a call, keeps it from becoming a jump. */
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

#define REQUIRE(condition) ((condition) ? (void)0 : (perror(#condition), exit(99)))

/* Defines `void name(double seconds)`, which passes its argument on to `callee`. */
#define CALLER(name, callee)                                                                       \
	REAL_FRAME static void name(double seconds)                                                \
	{                                                                                          \
		callee(seconds);                                                                   \
		NO_TAIL_CALL();                                                                    \
	}

static inline double seconds_on(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline double wall_seconds(void)
{
	return seconds_on(CLOCK_MONOTONIC);
}

/* A fixed amount of work, of a few cycles a step. */
REAL_FRAME static uint64_t spin_steps(uint64_t steps)
{
	uint64_t state = steps;
	for (uint64_t i = 0; i < steps; i++) {
		state = state * 6364136223846793005U + 1;
		__asm__ volatile("" : "+r"(state));
	}
	return state;
}

/* Uses this much of the thread's CPU time, however fast or busy the machine is. */
REAL_FRAME static void spin(double seconds)
{
	double stop = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < stop)
		spin_steps(50000);
}

#endif
