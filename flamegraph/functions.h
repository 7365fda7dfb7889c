/* The flat view of a call tree: what each function costs. */
#ifndef FLAMEGRAPH_FUNCTIONS_H
#define FLAMEGRAPH_FUNCTIONS_H

#include "flamegraph/call_tree.h"

enum {
	HOT_LINE_COUNT = 5
};

struct hot_line {
	const char *file;
	uint32_t line;
	double self;
};

/* Inlined copies of a function count with it, so its kind is never FRAME_INLINED. */
struct function_cost {
	const char *name;
	enum frame_kind kind;
	double self;
	double total; /* with its callees; a recursive stack counts once */
	/* Its hottest line, else its busiest call; NULL and 0 without debug information. */
	const char *file;
	uint32_t line;
	struct hot_line lines[HOT_LINE_COUNT]; /* hottest first; the unused have no weight */
	/* From call_tree_own_functions: the callee that has the most of `self`, or NULL. */
	const char *call;
	double in_call;
};

/*
 * An array of struct function_cost, by falling self weight, then total, then name. Its texts are
 * the tree's, unescaped, and live as long as the tree.
 */
GArray *call_tree_functions(const struct call_tree *tree);

#endif
