/*
 * The agent's core. It calls no library, keeps nothing in thread-local storage and touches no
 * vector register, so the same code serves the preloaded library, a process that was injected by
 * ptrace, and a hook in the middle of any function. It takes no lock and never changes errno.
 */
#ifndef PRELOAD_CORE_AGENT_H
#define PRELOAD_CORE_AGENT_H

#include <linux/futex.h>

#include "preload/clock.h"
#include "preload/shared.h"

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define SYSCALL_6(number, a, b, c, d, e, f, ...)                                                   \
	filtered_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
/* SYSCALL(SYS_name, arguments...): a negative error number on failure. */
#define SYSCALL(...) SYSCALL_6(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

#pragma GCC visibility push(hidden)

struct agent {
	struct shared *shared; /* NULL while there is no launcher */
	int32_t pid;
	bool slow_clock;
	bool is_filtered;    /* see filters.h */
	uint8_t withdrawal;  /* an enum withdrawal */
	intptr_t tid_offset; /* of the C library's copy of a thread's ID, from the thread pointer */
	uint32_t announced[SOURCE_COUNT]; /* this process's threads inside announced windows */
	/* One for all threads, however many come and go. An update lost to a race is harmless. */
	struct allowance announcing;
};

extern struct agent agent;

static inline uint64_t agent_now(void)
{
	return ticks_now(agent.slow_clock);
}

static inline bool launcher_is_alive(void)
{
	return __atomic_load_n(&agent.shared->launcher, __ATOMIC_RELAXED) & FUTEX_TID_MASK;
}

/* The calling thread's IDs, even where a seccomp filter refuses to tell them. */
int32_t agent_own_pid(void);
int32_t agent_own_tid(void);

/* Starts work with the channel, of which only `struct shared` is mapped. */
void agent_start(struct shared *shared);
/* In the child of a fork. */
void agent_forked(void);

/* Sends the message, completed with the sender and the time. Without a wait the answer is 0. */
uint64_t agent_send(const struct message *message);
uint64_t agent_ask(enum message_kind kind, uint64_t argument);

#pragma GCC visibility pop

#endif
