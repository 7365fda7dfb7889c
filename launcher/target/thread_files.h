/*
 * The files in /proc that a profiled run reads at every poll. Opening one costs more than reading
 * it, so those of long-lived threads stay open.
 */
#ifndef TARGET_THREAD_FILES_H
#define TARGET_THREAD_FILES_H

#include "target/tasks.h"

/* Totals over the thread's life. All are 0 on a kernel that keeps none. */
struct schedstat {
	uint64_t cpu_ns, runnable_ns, times_on_cpu;
};

struct schedstat schedstat_parse(const char *text);
bool thread_schedstat(struct thread *thread, struct schedstat *schedstat);

struct sleeping_call {
	long number; /* negative for a sleep outside any call, as in a page fault */
	uint64_t arguments[6];
	uint64_t sp, pc;
};

/* Whether the thread sleeps in the kernel, and where it left user space. */
bool thread_sleeping_at(struct thread *thread, struct sleeping_call *call);

#endif
