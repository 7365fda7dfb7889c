/* A thread reads its own figures. */
#ifndef PRELOAD_CORE_READING_H
#define PRELOAD_CORE_READING_H

#include "preload/core/counters.h"
#include "preload/core/threads.h"

#pragma GCC visibility push(hidden)

/*
 * The parts are read in opposite orders, the most delicate nearest to the measured code, so that
 * the reading itself stays out of the figures. The agent's own faults and reads are left out.
 */
void read_at_open(struct thread *thread, struct reading *reading, bool with_io);
void read_at_close(struct thread *thread, struct reading *reading, bool with_io);

/* Everything since the thread began, the agent's part included. */
void read_lifetime_usage(struct thread *thread, struct usage *usage);

/*
 * What /proc says of a running thread's CPU time is up to a scheduler tick old. Reading the
 * thread's clock brings it up to date, and only its own process may do that: so this comes just
 * before the launcher reads the threads that follow.
 */
void freshen_siblings(struct thread *thread);

#pragma GCC visibility pop

#endif
