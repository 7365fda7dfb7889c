/* What a thread is doing, seen without disturbing it, and what stopping it would do to that. */
#ifndef TARGET_TRACE_SYSCALL_STATE_H
#define TARGET_TRACE_SYSCALL_STATE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct system_call {
	long number; /* negative for a sleep outside any call, as in a page fault */
	uint64_t arguments[6];
	uint64_t sp;
	uint64_t pc; /* where it returns to; 0 for no call */
};

/* Those that are least disturbed by a stop come first. */
enum syscall_state {
	SYSCALL_STATE_WAITING, /* in a call that the kernel takes up again where it was */
	SYSCALL_STATE_RUNNING,
	SYSCALL_STATE_FRAGILE_WAIT, /* in one that we must start again, with its whole time limit */
	SYSCALL_STATE_TRANSFER,	    /* in one that would return with only a part of its bytes */
	SYSCALL_STATE_UNKNOWN,	    /* it has ended, or we may not look */
};

/* Reads the text of /proc/TID/syscall. False if the thread runs, or has ended. */
bool system_call_parse(const char *text, struct system_call *call);

/* Sets `call` if the thread sleeps in one, and otherwise leaves it as it is. */
enum syscall_state thread_syscall_state(pid_t pid, pid_t tid, struct system_call *call);

#endif
