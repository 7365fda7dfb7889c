/*
 * What was used by threads that ended between two readings without an exit message. The kernel
 * keeps it in their process's totals, so it is what no thread's own reading explains.
 */
#ifndef METERS_USAGE_UNSEEN_H
#define METERS_USAGE_UNSEEN_H

#include "meters/usage/prorated_delta.h"
#include "window/window.h"

/* Notes the change between two readings of one of the process's threads. */
void unseen_explain(struct process *process, const struct usage *before, const struct usage *after);
/* `unprorated`: it marked, so an unknown share of its last usage was inside. */
void unseen_thread_ended(struct process *process, bool unprorated);
/* Call it just after the process's threads were read. */
void unseen_checkpoint(struct prorated_delta *unseen, const struct window *window,
		       struct process *process);
/* The process's time inside starts again from 0. */
void unseen_forget(struct process *process);

#endif
