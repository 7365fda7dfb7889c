/* The time for which the target's processes wait for us as they start and end. */
#ifndef RUNNER_STALLS_H
#define RUNNER_STALLS_H

#include "model/model.h"
#include "window/window.h"

/* Of one run. The window keeps the first process's stalls, which it leaves out of a whole run. */
struct stalls {
	uint64_t of_children;	   /* ticks, inside the window */
	unsigned programs_started; /* inside the window */
};

/* Call it just before the message is answered. */
void stalls_count(struct stalls *stalls, struct window *window, const struct thread *thread,
		  const struct message *message);
/* Sets the window's `held_up`, and warns if following the processes took a notable share. */
void stalls_report(const struct stalls *stalls, struct run *run);

#endif
