/* The call trees that a run delivers. */
#ifndef MODEL_PROFILES_H
#define MODEL_PROFILES_H

#include "flamegraph/call_tree.h"

enum profile_kind {
	PROFILE_CPU,
	PROFILE_WAIT,
	PROFILE_IDLE,
	PROFILE_REGION, /* these two have names; for the others the name is NULL */
	PROFILE_OTHER,
	PROFILE_HEAP,
	PROFILE_HEAP_CALLS,
	PROFILE_HEAP_PEAK,
	PROFILE_BLAME,
	PROFILE_ALONE,
};

/* The stacks of one run. Any member may be NULL. */
struct run_profiles {
	struct call_tree *cpu;	/* in sampling periods */
	struct call_tree *wait; /* in microseconds */
	struct call_tree *idle; /* the waits of threads that idled through the whole window */
	/* In microseconds: waiting, by who caused it; CPU time, times the idle workers. */
	struct call_tree *blame, *alone;
	/* Of --heap: the bytes allocated, the calls, and the bytes live at the peak. */
	struct call_tree *heap, *heap_calls, *heap_peak;
	GHashTable *regions; /* name to call tree, in sampling periods */
	GHashTable *others;  /* by kind ("instructions", "dram_bytes"), to call tree */
};

#endif
