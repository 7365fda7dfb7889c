/*
 * --function: a window from a thread's outermost entry until that frame is left. Only this entry
 * goes through a stub, so recursion and tail calls cost little and keep their stacks.
 */
#ifndef PRELOAD_CORE_HOOK_CALLS_H
#define PRELOAD_CORE_HOOK_CALLS_H

#include "preload/core/hook.h"

#pragma GCC visibility push(hidden)

/* Returns the stub to call the function from, or 0 to go straight on. */
uintptr_t hook_call_begins(const struct hook_trampoline *trampoline, uintptr_t return_address,
			   uintptr_t frame);
void hook_long_jump(uintptr_t frame, uintptr_t buffer, uintptr_t set_jump);
/* `from` is 0 if the running context is not saved. */
void hook_switch_context(uintptr_t from, uintptr_t to);
void hook_call_is_left(void);

#pragma GCC visibility pop

#endif
