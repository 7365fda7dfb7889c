/*
 * The files in /proc that a profiled run reads at every poll. Opening one costs more than reading
 * it, so those of long-lived threads stay open.
 */
#ifndef TARGET_THREAD_FILES_H
#define TARGET_THREAD_FILES_H

#include "preload/usage.h"
#include "target/tasks.h"
#include "target/trace/syscall_state.h"

bool thread_schedstat(struct thread *thread, struct schedstat *schedstat);

/* Whether the thread sleeps in the kernel, and where it left user space. */
bool thread_sleeping_at(struct thread *thread, struct system_call *call);

#endif
