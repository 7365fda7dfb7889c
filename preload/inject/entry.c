#include "preload/inject/entry.h"

#include <errno.h>

#include "preload/core/parts.h"
#include "preload/core/reading.h"

enum {
	THREAD_ENTRIES = 1 << THREAD_TABLE_BITS,
};

extern const struct shumai_agent shumai_agent_v1;

/* The thread may be inside the agent, interrupted there by a signal handler. */
static bool is_in_an_event(const struct thread *thread, long pid)
{
	return thread->busy && SYSCALL(SYS_tgkill, pid, thread->tid, 0) == 0;
}

static void forget_channel(struct thread *thread, long pid)
{
	/* A fork inherits the counters' descriptors, but not their pages. */
	for (uint32_t i = 0; thread->pid != pid && i < thread->counters_open; i++)
		thread->counters[i].page = NULL;
	counters_close(thread);
	thread->slot = NULL;
	thread->found_no_slot = thread->counters_tried = false;
	thread->own_faults = thread->own_bytes_read = 0;
}

/*
 * Cutting the link is left to the launcher, which knows that the other threads stand still. If it
 * died just now they are running, and one may be about to use the channel.
 */
static long offer_link(void)
{
	long pid = SYSCALL(SYS_getpid);
	if (launcher_is_alive())
		return -EUSERS;
	for (size_t i = 0; i < THREAD_ENTRIES; i++) {
		if (thread_table[i] && is_in_an_event(thread_table[i], pid))
			return -EBUSY;
	}
	return (long)&agent.shared;
}

static long leave_channel(void)
{
	long pid = SYSCALL(SYS_getpid);
	for (size_t i = 0; i < THREAD_ENTRIES; i++) {
		if (thread_table[i])
			forget_channel(thread_table[i], pid);
	}
	parts_forget();
	return 0;
}

__attribute__((visibility("default"))) long inject_entry(const struct inject_request *request)
{
	if (!request->shared)
		return agent.shared ? offer_link() : leave_channel();
	if (agent.shared)
		return -EUSERS;
	agent_start((struct shared *)request->shared); // NOLINT
	parts_anchor_all();
	return (long)&shumai_agent_v1;
}
