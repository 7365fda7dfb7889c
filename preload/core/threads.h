/* The agent's state for each thread, found from the thread pointer. */
#ifndef PRELOAD_CORE_THREADS_H
#define PRELOAD_CORE_THREADS_H

#include "preload/core/agent.h"
#include "preload/core/hook.h"

#pragma GCC visibility push(hidden)

/* How a counter was read. One that has once missed some time never returns to user space. */
enum counter_access {
	COUNTER_UNREAD,
	COUNTER_IN_USER_SPACE,
	COUNTER_BY_SYSTEM_CALL,
};

struct own_counter {
	int fd; /* -1 for a member of a group that its page alone keeps open */
	uint8_t leader;
	uint8_t own_cost_access; /* the enum counter_access with which `own_cost` was measured */
	uint64_t id;
	uint64_t own_cost; /* what it counts of the marks themselves, in an entry that is read */
	struct perf_event_mmap_page *page;
};

struct thread {
	/*
	 * A new thread may get an old one's stack, and a forked child has its parent's. So the
	 * entry is this thread's only while the C library's own copy of the thread ID agrees with
	 * `tid`.
	 */
	uintptr_t pointer;
	const volatile int32_t *library_tid;
	int32_t tid;
	int32_t pid;
	struct slot *slot;
	bool busy; /* in the middle of an event: a signal handler's markers must keep out */
	struct hook_thread hook;

	int slot_index; /* -1 once it is released */
	bool found_no_slot;
	uint64_t started;
	uint64_t random;
	int pin_place;

	uint64_t own_faults;
	uint64_t own_bytes_read;
	struct usage scheduling; /* as last read from /proc, with the switches at that time */
	uint32_t counters_open;
	bool counters_tried;
	bool own_costs_outdated;
	struct own_counter counters[SHARED_COUNTERS];

	/* For stack snapshots. The signal stack stays with the entry, for its next thread. */
	uintptr_t stack_top;
	int timer; /* plus 1 */
	uint32_t snapshots_to_skip;
	uint64_t cpu_at_last_snapshot;
	void *signal_stack;
	bool listed_for_hooks; /* this stays with the entry too */
};

enum {
	THREAD_TABLE_BITS = 14
};

extern struct thread thread_table[1 << THREAD_TABLE_BITS];

static inline size_t thread_hash(uintptr_t pointer)
{
	return pointer * 0x9e3779b97f4a7c15U >> (64 - THREAD_TABLE_BITS);
}

struct thread *thread_find(bool add);

/* The calling thread's entry, made on first use. NULL only if there are far too many threads. */
static inline struct thread *thread_self(void)
{
	uintptr_t pointer = arch_thread_pointer();
	struct thread *thread = &thread_table[thread_hash(pointer)];
	if (likely(thread->pointer == pointer && thread->library_tid &&
		   *thread->library_tid == thread->tid))
		return thread;
	return thread_find(true);
}

struct slot *thread_take_slot(struct thread *thread);

/*
 * Starts an event on the calling thread: it then has a slot. NULL means that the event is to be
 * ignored; otherwise `thread_leave` must follow.
 */
static inline struct thread *thread_enter(void)
{
	if (unlikely(!agent.shared))
		return NULL;
	struct thread *thread = thread_self();
	if (unlikely(!thread || thread->busy))
		return NULL;
	thread->busy = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (likely(thread->slot && thread->slot->tid == thread->tid) || thread_take_slot(thread))
		return thread;
	thread->busy = false;
	return NULL;
}

static inline void thread_leave(struct thread *thread)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	thread->busy = false;
}

/* After an exec: carries on in the slot that this thread had in the previous program. */
void thread_resume_slot(struct thread *thread, unsigned index);
/* Destructors that run later still mark in it: it is recycled only once the thread has gone. */
void thread_release_slot(struct thread *thread);

/* In the child of a fork, before its first event: the top of the stack that it runs on. */
uintptr_t thread_inherited_stack_top(void);

uint64_t thread_random(struct thread *thread);

/* Page faults between these two are the agent's, and are kept out of the thread's figures. */
uint64_t own_work_begin(void);
void own_work_end(struct thread *thread, uint64_t faults_before);
/* Takes now the page faults that writing there would take inside a window. */
void touch_pages(void *start, size_t size);
static inline void thread_count_own_work(struct thread *thread, uint64_t faults,
					 uint64_t bytes_read)
{
	thread->own_faults += faults;
	thread->own_bytes_read += bytes_read;
	if (thread->slot) {
		thread->slot->own_faults = thread->own_faults;
		thread->slot->own_bytes_read = thread->own_bytes_read;
	}
}

/* Adds what the agent knows of the sender to a message. */
void thread_describe(struct message *message);

#pragma GCC visibility pop

#endif
