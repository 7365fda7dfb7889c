/*
 * Makes the agent copy a thread's whole stack now and then, where the kernel's copy is too short.
 */
#ifndef METERS_DEEP_SIGNAL_H
#define METERS_DEEP_SIGNAL_H

#include <stdint.h>
#include <sys/types.h>

/*
 * Signals the thread until the descriptor is closed, or it starts another program. -1 on failure,
 * with errno EINVAL if the kernel is older than 5.13.
 */
int deep_signal_start(pid_t tid, uint64_t period_ns);

#endif
