/*
 * The agent keeps a copy of each seccomp filter that the target installs, and runs it on its own
 * system calls first. One thread's filter is taken to hold for all.
 */
#ifndef PRELOAD_CORE_FILTERS_H
#define PRELOAD_CORE_FILTERS_H

#include "preload/seccomp.h"

#pragma GCC visibility push(hidden)

/* Call it just before the filter is installed. NULL stands for seccomp's strict mode. */
void filters_add(const struct sock_fprog *filter);

/* Whether the agent of a new program, which knows no filter, might be killed by these. */
bool filters_are_deadly(void);

#pragma GCC visibility pop

#endif
