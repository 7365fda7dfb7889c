#include "preload/core/hook_calls.h"

#include <signal.h>

#include "preload/core/hook_arch.h"
#include "preload/core/marks.h"

enum {
	SITE_HASH_BITS = 14,
	/* The launcher hears of these at once, in case the process ends before it looks. */
	SITES_ANNOUNCED = 32,
	UNWIND_CLEANUP_PHASE = 2,
	UNWIND_CONTINUE = 8,
};

/* Indexes of sites, plus 1. It is never more than half full. */
static uint16_t site_hash[1 << SITE_HASH_BITS];

static __attribute__((noinline)) unsigned add_site(uint16_t *bucket, uintptr_t return_address)
{
	uint32_t index = hook_state.site_count;
	do {
		if (index == HOOK_STUBS)
			return 0;
	} while (!__atomic_compare_exchange_n(&hook_state.site_count, &index, index + 1, false,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	hook_sites[index] = (struct hook_site){ return_address, (uintptr_t)hook_unwind_shim };
	/* If another thread took the bucket, this stub serves for just one call. */
	uint16_t empty = 0;
	__atomic_compare_exchange_n(bucket, &empty, index + 1, false, __ATOMIC_RELEASE,
				    __ATOMIC_RELAXED);
	/* Takes the stub's page fault outside the window. */
	(void)*(const volatile char *)&hook_stubs[index * HOOK_STUB_SIZE];
	if (index < SITES_ANNOUNCED)
		agent_ask(MESSAGE_MAPPINGS, 0);
	return index + 1;
}

/* Returns the call site's stub, or 0 if all stubs are taken. */
static inline uintptr_t stub_for(uintptr_t return_address)
{
	size_t hash = return_address * 0x9e3779b97f4a7c15U >> (64 - SITE_HASH_BITS);
	for (;; hash = (hash + 1) % (1 << SITE_HASH_BITS)) {
		unsigned number = __atomic_load_n(&site_hash[hash], __ATOMIC_ACQUIRE);
		if (unlikely(!number) && !(number = add_site(&site_hash[hash], return_address)))
			return 0;
		if (likely(hook_sites[number - 1].return_address == return_address))
			return (uintptr_t)&hook_stubs[(number - 1) * HOOK_STUB_SIZE];
	}
}

static bool is_on_signal_stack(void)
{
	stack_t stack = { 0 };
	SYSCALL(SYS_sigaltstack, NULL, &stack);
	return stack.ss_flags & SS_ONSTACK;
}

/* For an entry while an earlier call is on record. Returns whether it is part of that call. */
static bool is_inside_call(struct thread *thread, uintptr_t frame)
{
	struct hook_thread *call = &thread->hook;
	if (thread->slot->depth > 0) {
		if (!call->suspended && (frame < call->frame || is_on_signal_stack()))
			return true;
		/* It was left in a way that we did not see, so its window was too long. */
		thread->slot->mismatches += !call->suspended;
		marks_close(thread);
	}
	hook_state.strays = true;
	call->suspended = 0;
	return false;
}

static inline uintptr_t open_call(struct thread *thread, const struct hook_trampoline *trampoline,
				  uintptr_t return_address, uintptr_t frame)
{
	if ((thread->hook.frame || thread->slot->depth) && is_inside_call(thread, frame))
		return 0;
	if (unlikely(!thread->listed_for_hooks))
		hook_list_thread(thread);
	/* A launcher that leaves clears the roles, then looks for frames: one of us will see. */
	__atomic_store_n(&thread->hook.frame, frame, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	bool wanted = __atomic_load_n(&trampoline->roles, __ATOMIC_RELAXED) & HOOK_FUNCTION;
	uintptr_t stub = likely(wanted) ? stub_for(return_address) : 0;
	if (likely(stub)) {
		marks_open(thread);
	} else {
		thread->hook.frame = 0;
		thread->slot->mismatches += wanted;
	}
	return stub;
}

uintptr_t hook_call_begins(const struct hook_trampoline *trampoline, uintptr_t return_address,
			   uintptr_t frame)
{
	/* A tail call from the measured one, or a loop back to its first instruction. */
	if (return_address - (uintptr_t)hook_stubs < HOOK_STUBS * HOOK_STUB_SIZE)
		return 0;
	struct thread *thread = thread_enter();
	if (unlikely(!thread))
		return 0;
	uintptr_t stub = open_call(thread, trampoline, return_address, frame);
	thread_leave(thread);
	return stub;
}

/* The thread, if it is in a measured call. That call may have outlived the launcher. */
static struct thread *thread_in_call(void)
{
	struct thread *thread = hook_state.site_count ? thread_find(false) : NULL;
	return thread && thread->hook.frame && !thread->busy ? thread : NULL;
}

static inline void close_call(struct thread *thread)
{
	if (likely(thread->slot->depth > 0)) {
		thread->slot->mismatches -= thread->hook.suspended != 0;
		marks_close(thread);
	}
	thread->hook.frame = thread->hook.suspended = 0;
}

static void end_call(struct thread *thread)
{
	if (!thread_enter()) {
		thread->hook.frame = thread->hook.suspended = 0;
		return;
	}
	close_call(thread);
	thread_leave(thread);
}

void hook_leave(uintptr_t frame)
{
	struct thread *thread = thread_enter();
	if (likely(thread)) {
		if (likely(thread->hook.frame == frame))
			close_call(thread);
		thread_leave(thread);
	} else if ((thread = thread_in_call()) && thread->hook.frame == frame) {
		end_call(thread);
	}
}

void hook_call_is_left(void)
{
	struct thread *thread = thread_in_call();
	if (thread && !thread->hook.suspended)
		end_call(thread);
}

/* Unwinders call this as they pass a stub, after the destructors of the frames inside. */
int hook_personality(int version, int actions)
{
	(void)version;
	if (actions & UNWIND_CLEANUP_PHASE)
		hook_call_is_left();
	return UNWIND_CONTINUE;
}

void hook_long_jump(uintptr_t frame, uintptr_t buffer, uintptr_t set_jump)
{
	struct thread *thread = thread_in_call();
	if (!thread)
		return;
	uintptr_t target = hook_jump_target(buffer, set_jump);
	bool within_signal_stack = frame > thread->hook.frame && target >= frame;
	if (target >= thread->hook.frame && !within_signal_stack)
		hook_call_is_left();
}

/*
 * A swapcontext out of the call leaves the window open, as a sleep does. It counts as a mismatch
 * until the call's context is resumed.
 */
void hook_switch_context(uintptr_t from, uintptr_t to)
{
	struct thread *thread = thread_in_call();
	if (!thread || !thread_enter())
		return;
	struct hook_thread *call = &thread->hook;
	if (thread->slot->depth > 0 && !call->suspended) {
		call->suspended = from ? from : UINT64_MAX;
		thread->slot->mismatches++;
	} else if (thread->slot->depth > 0 && call->suspended == to) {
		call->suspended = 0;
		thread->slot->mismatches--;
	}
	thread_leave(thread);
}
