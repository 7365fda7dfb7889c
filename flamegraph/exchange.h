/* The formats of other profile viewers. Both keep files and lines. */
#ifndef FLAMEGRAPH_EXCHANGE_H
#define FLAMEGRAPH_EXCHANGE_H

#include "flamegraph/call_tree.h"

#include <stdio.h>

/* What a tree's weights stand for. */
struct profile_meaning {
	const char *title;
	const char *quantity; /* "cpu", "wait", an event's name */
	const char *unit;     /* "nanoseconds", "microseconds", "bytes" or "count" */
	double per_weight;    /* units in a weight of 1 */
	bool is_sampled;      /* the weights are sampling periods */
	double seconds;	      /* how long was measured, or 0 */
};

/* A gzipped profile.proto. */
void pprof_write(const struct call_tree *tree, const struct profile_meaning *meaning, FILE *out);
void speedscope_write(const struct call_tree *tree, const struct profile_meaning *meaning,
		      FILE *out);

#endif
