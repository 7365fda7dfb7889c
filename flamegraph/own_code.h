/*
 * A stack's own frame: its innermost one that is neither library code (library_code.h) nor a thin
 * wrapper around it (wrappers.h). That is the code which a reader can change.
 */
#ifndef FLAMEGRAPH_OWN_CODE_H
#define FLAMEGRAPH_OWN_CODE_H

#include "flamegraph/functions.h"

/* Of the stack that ends at a node. The members are nodes, and CALL_TREE_ROOT stands for none. */
struct own_frame {
	uint32_t node;	  /* none if the whole stack is library code */
	uint32_t call;	  /* what `node` called: a wrapper or library code */
	uint32_t library; /* the first library code below `node`, such as pthread_mutex_lock */
	uint32_t shown;	  /* `node`; failing that, the innermost frame outside the kernel */
};

/* An array with an item for each node. Free it with g_free. */
struct own_frame *call_tree_own_frames(const struct call_tree *tree);

/*
 * The innermost own frame that has a symbol, of the stack that ends at `node`; or CALL_TREE_ROOT.
 * Code without one is called "app+0x1f0" or "[interpreted Java]", which tells less than its caller.
 */
uint32_t call_tree_named_frame(const struct call_tree *tree, const struct own_frame *own,
			       uint32_t node);

/* As call_tree_functions, but each stack's weight is the self weight of its `shown` frame. */
GArray *call_tree_own_functions(const struct call_tree *tree);

#endif
