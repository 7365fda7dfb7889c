/*
 * Schedules instructions on ideal machines, where each takes one cycle and waits only for its
 * operands, for earlier accesses to its memory, and for room in the window.
 */
#ifndef CHARACTERIZER_MODEL_ILP_H
#define CHARACTERIZER_MODEL_ILP_H

#include "characterizer/model/block.h"

/* After a gap: what follows must not overlap with what went before. */
void ilp_resume(void);
/* Schedules the path. `addresses` has one for each of its accesses, the constant ones too. */
void ilp_add(const struct path *path, const Addr *addresses);
/* Moves what was scheduled into the current count set, at the burst's weight. */
void ilp_collect(void);
void ilp_clear(void);

#endif
