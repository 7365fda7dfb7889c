/* A thread's own perf events. */
#ifndef PRELOAD_CORE_COUNTERS_H
#define PRELOAD_CORE_COUNTERS_H

#include "preload/core/thread_state.h"

#pragma GCC visibility push(hidden)

void counters_open(struct thread *thread);
/* A read in user space gives no times: both are 0. */
bool counters_read(struct thread *thread, struct raw_count *counts);
void counters_close(struct thread *thread);

#pragma GCC visibility pop

#endif
