/* Where a borrowed thread keeps its saved context. A signal's handler may come to run below it. */
#ifndef TARGET_TRACE_FRAME_PLACE_H
#define TARGET_TRACE_FRAME_PLACE_H

#include "target/trace/tracee.h"

struct frame_place {
	uint64_t address; /* 0 if there is none */
	bool is_far;	  /* from the stack that the thread is on */
};

/* For a halted thread. It is never where a handler that still runs has left an earlier frame. */
struct frame_place frame_place_choose(const struct tracee *tracee, const GArray *mappings);
void frame_place_release(const struct tracee *tracee, const struct frame_place *place);

#endif
