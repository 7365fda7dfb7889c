/* The starts and ends of processes and threads, each called on the thread concerned. */
#ifndef PRELOAD_CORE_LIFECYCLE_H
#define PRELOAD_CORE_LIFECYCLE_H

#include "preload/core/threads.h"

#pragma GCC visibility push(hidden)

/* After agent_start. The launcher sets its hooks before this returns. */
void lifecycle_process_started(uintptr_t stack_top);
void lifecycle_process_forked(void);
void lifecycle_process_ending(void);
void lifecycle_thread_started(uintptr_t stack_top);
void lifecycle_thread_ending(void);

/* Stops all our signals to this process for good, and has the launcher sample it from outside. */
void lifecycle_withdraw(enum withdrawal reason);

#pragma GCC visibility pop

#endif
