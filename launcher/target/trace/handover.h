/* Gives a seized process a descriptor for a file of ours. */
#ifndef TARGET_TRACE_HANDOVER_H
#define TARGET_TRACE_HANDOVER_H

#include "target/trace/ptrace_stop.h"

/*
 * Returns its descriptor, or a negative error number. `scratch` is the address of a few hundred
 * bytes of its memory that we may write to.
 */
long hand_over(struct ptrace_stop *stopped, int fd, uint64_t scratch);

#endif
