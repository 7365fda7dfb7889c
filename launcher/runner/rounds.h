/* The rounds of shumai_run: one process asks for round after round, and each is a run. */
#ifndef RUNNER_ROUNDS_H
#define RUNNER_ROUNDS_H

#include "runner/inferior.h"

enum round_state {
	NO_ROUNDS, /* the program has not called shumai_run */
	IN_ROUND,
	ROUNDS_OVER,
};

/* Delivers the round in progress, and starts the next. Returns its thread count, or 0 for none. */
int rounds_next(enum round_state *state, struct inferior *inferior);
/* Delivers the run, if any, that ended with the target or with our detaching. */
void rounds_end(enum round_state state, struct inferior *inferior, const struct whole_life *life);

#endif
