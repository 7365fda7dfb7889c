/* Finds the calling thread's state from the thread pointer, and gives it a slot. */
#ifndef PRELOAD_CORE_THREADS_H
#define PRELOAD_CORE_THREADS_H

#include "preload/core/thread_state.h"

#pragma GCC visibility push(hidden)

enum {
	THREAD_TABLE_BITS = 14
};

/* By a hash of the thread pointer. An entry is allocated on first use, and never freed. */
extern struct thread *thread_table[1 << THREAD_TABLE_BITS];

static inline size_t thread_hash(uintptr_t pointer)
{
	return pointer * 0x9e3779b97f4a7c15U >> (64 - THREAD_TABLE_BITS);
}

struct thread *thread_find(bool add);

/* The calling thread's entry, made on first use. NULL only if there are far too many threads. */
static inline struct thread *thread_self(void)
{
	uintptr_t pointer = arch_thread_pointer();
	struct thread *thread =
		__atomic_load_n(&thread_table[thread_hash(pointer)], __ATOMIC_ACQUIRE);
	if (likely(thread && thread->pointer == pointer && thread->library_tid &&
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
/* Adds what the agent knows of the sender to a message. */
void thread_describe(struct message *message);

#pragma GCC visibility pop

#endif
