/* Tells what a thread was waiting for. A tree may be NULL. */
#ifndef ANALYSIS_WAITING_H
#define ANALYSIS_WAITING_H

#include "base/json.h"
#include "flamegraph/call_tree.h"

/* Shares of a tree's weight. A thread that waits so has no work: it is not kept from any. */
struct peer_waits {
	double joining;	    /* for a thread or a child to end */
	double at_barriers; /* for the others to arrive */
};

struct peer_waits waiting_for_peers(const struct call_tree *tree);

/*
 * Sets "blocked_in": the program's own function that lost the most time to other waits than those,
 * with "file", "line", its "share" of that time, and "call", what it called; or null.
 */
void waiting_describe_worst(cJSON *into, const struct call_tree *waits);

/*
 * The threads of a run that only start the workers and wait for them: main threads, as many as
 * there were threads beyond the count asked for. The list borrows them.
 */
GPtrArray *waiting_coordinators(const cJSON *run, int workers);
/* The seconds for which those were blocked. */
double waiting_of_coordinators(const cJSON *run, int threads);

/* The blocked seconds of a run or a point, without those of idle threads. */
double waiting_blocked(const cJSON *measured);

#endif
