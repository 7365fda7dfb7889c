/* What the agent keeps for each thread. */
#ifndef PRELOAD_CORE_THREAD_STATE_H
#define PRELOAD_CORE_THREAD_STATE_H

#include "preload/core/agent.h"
#include "preload/core/hook.h"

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

/* The buffers of a marker's slow path. The thread's own stack may have no room for them. */
struct scratch {
	struct reading reading;
	uint64_t least_counts[SHARED_COUNTERS];
	union {
		char text[2048];
		struct perf_event_attr attr;
		/* What a leader's descriptor gives. */
		struct group_reading {
			uint64_t members;
			uint64_t enabled;
			uint64_t running;
			uint64_t values[SHARED_COUNTERS];
		} group;
	};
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

	/* The part of its stack in which Python's calls have names. `end` is 0 until it is known.
	 */
	struct {
		uintptr_t end, size;
	} python_stack;

	/* For stack snapshots. The signal stack stays with the entry, for its next thread. */
	uintptr_t stack_top;
	int timer; /* plus 1 */
	uint32_t snapshots_to_skip;
	uint64_t cpu_at_last_snapshot;
	void *signal_stack;
	bool listed_for_hooks; /* this stays with the entry too */
	struct scratch scratch;
};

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

#endif
