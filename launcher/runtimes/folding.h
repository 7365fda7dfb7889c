/* Takes an interpreter's dispatch out of a stack, so that each function lies under its caller. */
#ifndef RUNTIMES_FOLDING_H
#define RUNTIMES_FOLDING_H

#include "symbolizer/symbolizer.h"

/* A stack so far, from its root. The numbers are the caller's, and all is 0 for an empty stack. */
struct folded_stack {
	uint32_t shown;
	uint32_t function;	    /* what was shown at its innermost generated function */
	struct module *interpreter; /* of all frames since then, if they may all be hidden */
};

/* The stack that `location` makes when it is called from `caller`. */
typedef uint32_t (*stack_pusher)(void *context, uint32_t caller, location_t location);

struct folded_stack fold_frame(struct folded_stack caller, struct symbolizer *symbolizer,
			       location_t location, stack_pusher push, void *context);

#endif
