/*
 * A runtime's wait loop may be too long to read as a spin loop: it calls a clock, a predicate or a
 * tracing hook. So a function of a runtime's library that was seen to pause or to yield the CPU is
 * taken for a wait loop, with the library code that it calls.
 */
#ifndef METERS_LOCKS_SPINNERS_H
#define METERS_LOCKS_SPINNERS_H

#include "meters/samples.h"

struct spinners;

struct spinners *spinners_new(const struct samples *samples);
void spinners_free(struct spinners *spinners);

/* Whether a sample is in such a loop. `pauses` says that its own instruction shows it. */
bool spinners_include(struct spinners *spinners, uint32_t stack, bool pauses);
/* Whether a sample is in sched_yield. */
bool spinners_yield(struct spinners *spinners, uint32_t stack);

#endif
