/* Catches a program between its exec and its first instruction. */
#ifndef TARGET_TRACE_FOLLOW_H
#define TARGET_TRACE_FOLLOW_H

#include "target/trace/tracee.h"

/* Seizes a thread that is about to exec or to spawn. Returns 0 or an error number. */
int follow_begin(struct tracee *tracee);

/*
 * Waits for the exec. If true, `tracee` is the new program's one thread, halted; that of a child
 * after a spawn. False if there is no new program.
 */
bool follow_to_exec(struct tracee *tracee);

#endif
