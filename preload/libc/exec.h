/* Carries the agent over into the programs that this one starts. */
#ifndef PRELOAD_LIBC_EXEC_H
#define PRELOAD_LIBC_EXEC_H

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

/* Runs the exec or the spawn itself. */
typedef int (*program_starter)(const void *context, char *const environment[]);

/* Calls `start` with the environment, or with a copy in which our variables are back. */
int start_with_our_variables(program_starter start, const void *context, char *const environment[]);

#pragma GCC visibility pop

#endif
