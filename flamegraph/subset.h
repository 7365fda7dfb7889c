/* A part of a call tree, by time and thread. */
#ifndef FLAMEGRAPH_SUBSET_H
#define FLAMEGRAPH_SUBSET_H

#include "flamegraph/breakdown.h"

enum stack_root {
	ROOT_UNCHANGED,
	ROOT_THREAD, /* its name, or that of its pool */
	ROOT_PROCESS,
};

struct subset {
	double from, to; /* in seconds; a slice that they cut counts in proportion */
	bool (*keeps)(const struct profile_thread *thread, void *data); /* NULL keeps all */
	void *data;
	enum stack_root root;
	bool with_unplaced; /* also the weights that have no thread or time; they get no new root */
};

/* A new tree, with its breakdown. */
struct call_tree *call_tree_subset(const struct call_tree *tree, const struct subset *subset);

/* For each node, the part of its own weight that has no thread or time. Free it with g_free. */
double *call_tree_unplaced(const struct call_tree *tree);
double call_tree_unplaced_total(const struct call_tree *tree);

#endif
