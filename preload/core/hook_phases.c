#include "preload/core/hook_phases.h"

#include "preload/core/marks.h"

enum phase {
	PHASE_NONE,
	PHASE_OPEN,
	PHASE_CLOSING, /* whoever set this has the thread's marks to itself */
	PHASE_SELF_STOPPED,
};

static uint32_t phase_of(const struct thread *thread)
{
	return __atomic_load_n(&thread->hook.phase, __ATOMIC_ACQUIRE);
}

static void set_phase(struct thread *thread, enum phase phase)
{
	__atomic_store_n(&thread->hook.phase, phase, __ATOMIC_RELEASE);
}

static bool begin_closing(struct thread *thread)
{
	uint32_t open = PHASE_OPEN;
	return __atomic_compare_exchange_n(&thread->hook.phase, &open, PHASE_CLOSING, false,
					   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

void hook_phase_starts(void)
{
	struct thread *thread = thread_enter();
	if (!thread)
		return;
	while (phase_of(thread) == PHASE_CLOSING && launcher_is_alive())
		SYSCALL(SYS_sched_yield);
	if (thread->slot->depth == 0) {
		if (!thread->listed_for_hooks)
			hook_list_thread(thread);
		marks_open(thread);
		set_phase(thread, PHASE_OPEN);
	}
	thread_leave(thread);
}

static void stop_other(struct thread *self, struct thread *other)
{
	if (other->pid != agent.pid || phase_of(other) != PHASE_OPEN || !begin_closing(other))
		return;
	const struct slot *slot = other->slot;
	other->hook.closed_by_another = true;
	if (SYSCALL(SYS_tgkill, agent.pid, other->tid, 0) != 0)
		self->slot->mismatches++; /* the window ended early, with its thread */
	else if (slot && slot->tid == other->tid && slot->depth > 0)
		marks_close(other);
	other->hook.closed_by_another = false;
	set_phase(other, PHASE_NONE);
}

static void stop_others(struct thread *self)
{
	uint32_t count = __atomic_load_n(&hook_state.thread_count, __ATOMIC_RELAXED);
	for (uint32_t i = 0; i < count; i++) {
		char *listed = (char *)__atomic_load_n(&hook_state.threads[i], __ATOMIC_ACQUIRE);
		if (listed)
			stop_other(self, (struct thread *)(listed - offsetof(struct thread, hook)));
	}
}

void hook_phase_stops(void)
{
	struct thread *thread = thread_enter();
	if (!thread)
		return;
	/* After an exec the window is open, though this program never started it. */
	if (begin_closing(thread) || (phase_of(thread) == PHASE_NONE && thread->slot->depth > 0)) {
		if (thread->slot->depth > 0)
			marks_close(thread);
		set_phase(thread, PHASE_SELF_STOPPED);
	} else if (phase_of(thread) == PHASE_NONE) {
		stop_others(thread);
	}
	thread_leave(thread);
}
