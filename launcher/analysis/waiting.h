/* Tells what a thread was waiting for. A tree may be NULL. */
#ifndef ANALYSIS_WAITING_H
#define ANALYSIS_WAITING_H

#include "flamegraph/call_tree.h"
#include "model/result.h"

/* Shares of a tree's weight in which a thread had run out of work, and nothing held it up. */
struct peer_waits {
	double joining;	    /* for a thread or a child to end */
	double at_barriers; /* for the others to arrive */
};

struct peer_waits waiting_for_peers(const struct call_tree *tree);

/* Finds the program's own function that lost the most time to other waits than those, if any. */
void waiting_describe_worst(struct blocked_place *place, const struct call_tree *waits);

/*
 * The threads of a run that only start the workers and wait for them: main threads, as many as
 * there were threads beyond the count asked for. The list borrows them.
 */
GPtrArray *waiting_coordinators(const struct run *run, int workers);
/* The seconds for which those were blocked. */
double waiting_of_coordinators(const struct run *run, int threads);

#endif
