/* Threads whose names differ only in a final number are a pool: worker-1 and worker-12. */
#ifndef FLAMEGRAPH_POOLS_H
#define FLAMEGRAPH_POOLS_H

#include "flamegraph/weights.h"

struct pool_name {
	char text[sizeof((struct profile_thread){ 0 }).name + 1]; /* padded with NULs */
};

/*
 * An array by thread number: "worker-*" for a thread of a pool, and otherwise its own name. Free it
 * with g_free.
 */
struct pool_name *weights_pool_names(const struct weights *weights);

#endif
