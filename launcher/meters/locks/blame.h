/* Finds the thread that each wait was for, and follows the chain to its source. */
#ifndef METERS_LOCKS_BLAME_H
#define METERS_LOCKS_BLAME_H

#include "meters/locks/evidence.h"

/* NULL if the thread was not inside the window. */
const struct thread_state *look_find(const struct look *look, pid_t tid);

/* Adds the edges of those asleep at a look. The samples must reach a little beyond its time. */
void blame_sleepers(struct evidence *evidence, const struct look *look);
/* Adds the edges of a sample that spins or is in a futex call, near the time of the look. */
void blame_sample(struct evidence *evidence, const struct look *look,
		  const struct recent_sample *sample);

#endif
