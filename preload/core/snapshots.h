/*
 * Stack snapshots taken inside the target, in a signal handler. They are all the samples where
 * perf_event is denied; beside it they cover brief threads and stacks too deep for the kernel.
 */
#ifndef PRELOAD_CORE_SNAPSHOTS_H
#define PRELOAD_CORE_SNAPSHOTS_H

#include <signal.h>

#include "preload/core/threads.h"

/* What rt_sigaction takes. */
struct kernel_sigaction {
	void (*handler)(int number, siginfo_t *info, void *context);
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

#pragma GCC visibility push(hidden)

/* Installs the handler, or installs it again in front of the one that the C library put there. */
void snapshots_install_handler(void);

/* On the thread itself. No frame of its stack lies above `stack_top`. */
void snapshots_start(struct thread *thread, uintptr_t stack_top);
void snapshots_stop(struct thread *thread);
/* Unless it has one. A signal frame takes kilobytes, which a coroutine's stack may not have. */
void snapshots_provide_signal_stack(struct thread *thread);

void snapshots_stop_all_timers(void);

#pragma GCC visibility pop

#endif
