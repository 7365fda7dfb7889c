/* The calls between hook_arch_*.S and C. */
#ifndef PRELOAD_CORE_HOOK_ARCH_H
#define PRELOAD_CORE_HOOK_ARCH_H

#include "preload/core/hook.h"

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

#pragma GCC visibility pop

#endif
