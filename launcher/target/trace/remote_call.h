/*
 * Makes a halted thread run system calls and functions for us. If we die meanwhile, it finishes
 * the one that it is at, and returns to its own work by itself.
 */
#ifndef TARGET_TRACE_REMOTE_CALL_H
#define TARGET_TRACE_REMOTE_CALL_H

#include "target/trace/tracee.h"

struct errands;

enum {
	/* Less than the section headers that the vdso ends in, or the padding after them. */
	ERRANDS_ROOM = 176
};

/* Where the process has that much executable memory that it never uses; or 0. */
uint64_t errands_find_room(const GArray *mappings);
/* Whether a launcher that died has left its stub there, which then stays for good. */
bool errands_were_cut_short(const struct tracee *tracee, uint64_t room);

/* NULL if the thread cannot be borrowed. It takes no signal until `errands_end`. */
struct errands *errands_begin(struct tracee *tracee, const GArray *mappings);
/* The result, or a negative error number; -ESRCH if the thread did not come back. */
long errand_syscall(struct errands *errands, const struct system_call *call);
/* The function's one argument is `stack_top`, above which it may so be handed anything. */
long errand_function(struct errands *errands, uint64_t function, uint64_t stack_top);
/* Puts a short text where the next errand can read it. Returns its address, or 0. */
uint64_t errand_text(struct errands *errands, const char *text);
/* Leaves the thread halted as it was. */
void errands_end(struct errands *errands);

#endif
