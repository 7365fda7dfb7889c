/* Carries the agent over into the programs that this one starts. */
#ifndef PRELOAD_LIBC_EXEC_H
#define PRELOAD_LIBC_EXEC_H

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

enum reach {
	WITHIN_REACH,
	/* The process has changed its user, whom the launcher must let into the channel. */
	REACH_NEEDS_ACCESS,
	OUT_OF_REACH, /* as after a chroot, or in another namespace */
};

/* Whether a dynamic program that is started now could load the library and join the channel. */
enum reach reach_of_next_program(void);

/* Runs the exec or the spawn itself. */
typedef int (*program_starter)(const void *context, char *const environment[]);

/* Calls `start` with the environment, or with a copy in which our variables are back. */
int start_with_our_variables(program_starter start, const void *context, char *const environment[]);

/*
 * A loader that cannot load the library complains on the target's stderr. So these take it out of
 * LD_PRELOAD: the first always, and the others if it cannot be read any more, as after a chroot.
 * The last changes `environ`, for system() and popen().
 */
int start_without_library(program_starter start, const void *context, char *const environment[]);
int start_without_lost_library(program_starter start, const void *context,
			       char *const environment[]);
void hide_lost_library_from_children(void);

/*
 * Without the channel's variable, the agent in the next program makes no system call. These take it
 * out of `environ`, which system() and popen() use, and out of a copy of any other environment.
 */
void hide_channel_from_children(void);
int start_without_channel(program_starter start, const void *context, char *const environment[]);

#pragma GCC visibility pop

#endif
