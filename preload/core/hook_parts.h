/* What the hooks' files and their assembly share. */
#ifndef PRELOAD_CORE_HOOK_PARTS_H
#define PRELOAD_CORE_HOOK_PARTS_H

#include "preload/core/marks.h"

#pragma GCC visibility push(hidden)

/* From the assembly. */
void hook_entry(void);
void hook_exit(void);
void hook_note(void);
extern const char hook_stubs[], hook_unwind_shim[], hook_stubs_record[], hook_unwind_shim_record[];
/* The stack pointer that a longjmp to this buffer would restore. */
uintptr_t hook_jump_target(uintptr_t buffer, uintptr_t set_jump);

/*
 * For the assembly. `frame` is the caller's stack pointer, and `real` the first floating-point
 * argument. Returns the stub to call the function from, or 0 to go straight on.
 */
uintptr_t hook_enter(const struct hook_trampoline *trampoline, uintptr_t return_address,
		     uintptr_t frame, uintptr_t first, uintptr_t second, uint64_t real);
void hook_leave(uintptr_t frame);
void hook_note_bits(const char *key, uint64_t real);
int hook_personality(int version, int actions);
extern struct hook_site hook_sites[HOOK_STUBS];

/* Lets other threads, and the launcher, find this one's state. */
void hook_list_thread(struct thread *thread);

/* --function. The first gives what hook_enter does. */
uintptr_t hook_call_begins(const struct hook_trampoline *trampoline, uintptr_t return_address,
			   uintptr_t frame);
void hook_long_jump(uintptr_t frame, uintptr_t buffer, uintptr_t set_jump);
/* `from` is 0 if the running context is not saved. */
void hook_switch_context(uintptr_t from, uintptr_t to);
void hook_call_is_left(void);

/* --start-at and --stop-at. */
void hook_phase_starts(void);
void hook_phase_stops(void);

#pragma GCC visibility pop

#endif
