/* Leads each entry of a hooked function to what its roles ask for. */
#include "preload/core/hook_arch.h"
#include "preload/core/hook_calls.h"
#include "preload/core/hook_phases.h"
#include "preload/core/lifecycle.h"
#include "preload/core/marks.h"
#include "preload/core/snapshots.h"

enum {
	ROOT_FRAMES_SIZE = 4096 /* above the C library's first function of a thread */
};

void hook_note_bits(const char *key, uint64_t real)
{
	agent_note(key, (const double *)&real);
}

/* NOLINTBEGIN(performance-no-int-to-ptr) */

static void run_markers(uint32_t roles, uintptr_t argument, uint64_t real)
{
	if (roles & 1 << 0)
		agent_begin();
	if (roles & 1 << 1)
		agent_end();
	if (roles & 1 << 2)
		agent_region_begin((const char *)argument);
	if (roles & 1 << 3)
		agent_region_end((const char *)argument);
	if (roles & 1 << 4)
		agent_add_ops(argument);
	if (roles & 1 << 5)
		hook_note_bits((const char *)argument, real);
}

/*
 * Gives an unwinder the stubs' unwind tables. __register_frame allocates, so it is called at the
 * first throw, where that is safe. Threads that throw at once each call it: none may unwind before.
 */
static void register_stubs(uintptr_t register_frame)
{
	static uintptr_t told[HOOK_UNWINDERS];
	for (int i = 0; i < HOOK_UNWINDERS; i++)
		if (__atomic_load_n(&told[i], __ATOMIC_ACQUIRE) == register_frame)
			return;
	((void (*)(const void *))register_frame)(hook_stubs_record);
	((void (*)(const void *))register_frame)(hook_unwind_shim_record);
	static unsigned next;
	__atomic_store_n(&told[__atomic_fetch_add(&next, 1, __ATOMIC_RELAXED) % HOOK_UNWINDERS],
			 register_frame, __ATOMIC_RELEASE);
}

/* NOLINTEND(performance-no-int-to-ptr) */

static __attribute__((noinline)) void run_rare_roles(const struct hook_trampoline *trampoline,
						     uint32_t roles, uintptr_t frame,
						     uintptr_t first, uintptr_t second,
						     uint64_t real)
{
	if (roles & HOOK_THREAD_BEGINS && agent.shared) {
		snapshots_install_handler();
		lifecycle_thread_started(frame + ROOT_FRAMES_SIZE);
	}
	if (roles & HOOK_THREAD_ENDS)
		lifecycle_thread_ending();
	if (roles & HOOK_MARKERS)
		run_markers(roles, first, real);
	if (roles & HOOK_STOP)
		hook_phase_stops();
	if (roles & HOOK_START)
		hook_phase_starts();
	if (roles & HOOK_LONGJMP)
		hook_long_jump(frame, first, trampoline->helper);
	if (roles & HOOK_SWAP_CONTEXT)
		hook_switch_context(first, second);
	if (roles & HOOK_SET_CONTEXT)
		hook_switch_context(0, first);
	if (roles & HOOK_THREAD_EXIT)
		hook_call_is_left();
	if (roles & HOOK_UNWINDER)
		register_stubs(trampoline->helper);
	if (roles & HOOK_LOADER) {
		hook_state.loads++;
		agent_ask(MESSAGE_MAPPINGS, 0);
		hooks_serve_launcher();
	}
}

uintptr_t hook_enter(const struct hook_trampoline *trampoline, uintptr_t return_address,
		     uintptr_t frame, uintptr_t first, uintptr_t second, uint64_t real)
{
	uint32_t roles = trampoline->roles;
	if (roles != HOOK_FUNCTION)
		run_rare_roles(trampoline, roles, frame, first, second, real);
	return roles & HOOK_FUNCTION ? hook_call_begins(trampoline, return_address, frame) : 0;
}
