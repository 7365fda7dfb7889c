/*
 * Makes a halted thread run system calls and functions for us. If we die meanwhile, it finishes
 * the one that it is at, and returns to its own work by itself.
 */
#ifndef TARGET_TRACE_REMOTE_CALL_H
#define TARGET_TRACE_REMOTE_CALL_H

#include "target/trace/tracee.h"

struct remote_calls;

enum {
	/* Less than the section headers that the vdso ends in, or the padding after them. */
	REMOTE_CALLS_ROOM = 176
};

/* Where the process has REMOTE_CALLS_ROOM bytes of unused executable memory; or 0. */
uint64_t remote_calls_find_room(const GArray *mappings);
/* Whether a launcher that died has left its stub there, which then stays for good. */
bool remote_calls_were_cut_short(const struct tracee *tracee, uint64_t room);

/* NULL if the thread cannot be borrowed. It takes no signal until `remote_calls_end`. */
struct remote_calls *remote_calls_begin(struct tracee *tracee, const GArray *mappings);
/* The result, or a negative error number; -ESRCH if the thread did not come back. */
long remote_call_syscall(struct remote_calls *remote_calls, const struct system_call *call);
/* The function's one argument is `stack_top`, above which it may so be handed anything. */
long remote_call_function(struct remote_calls *remote_calls, uint64_t function, uint64_t stack_top);
/* Puts a short text where the next remote call can read it. Returns its address, or 0. */
uint64_t remote_call_text(struct remote_calls *remote_calls, const char *text);
/* Leaves the thread halted as it was. */
void remote_calls_end(struct remote_calls *remote_calls);

#endif
