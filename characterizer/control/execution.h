/*
 * Keeps the trace and the translations in step with the running thread. Outside the target's own
 * code the trace is always empty. While no window is near, code is translated without tracing.
 */
#ifndef CHARACTERIZER_CONTROL_EXECUTION_H
#define CHARACTERIZER_CONTROL_EXECUTION_H

#include "characterizer/base/core.h"

IRSB *execution_translate(IRSB *code, Addr jumped_to, Addr address);
void execution_discard(Addr jumped_to, VexGuestExtents extents);

/* The core is about to run, or has run, the target's code. */
void execution_start(ThreadId id, ULong blocks_so_far);
void execution_stop(ThreadId id, ULong blocks_so_far);

/* Throws away the translations if they are of the wrong kind. Not for use inside one. */
void execution_retranslate(void);
/* The target handles memory faults, so it may look at any register when one happens. */
void execution_need_precise_faults(void);

#endif
