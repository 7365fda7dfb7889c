/* What a thread that sleeps in poll or epoll_wait is watching. */
#ifndef METERS_LOCKS_POLLS_H
#define METERS_LOCKS_POLLS_H

#include "target/thread_files.h"

/*
 * Whether all its descriptors are eventfds, signalfds or pipes without a name. No client of a
 * server can end such a wait. False where they cannot be read, and for select.
 */
bool polls_only_wake_ups(pid_t tid, const struct system_call *call);

#endif
