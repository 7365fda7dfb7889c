/* Weighted call stacks, stored once each. Knows nothing of ELF or processes. */
#ifndef FLAMEGRAPH_CALL_TREE_H
#define FLAMEGRAPH_CALL_TREE_H

#include <glib.h>
#include <stdbool.h>

#include "flamegraph/frame.h"

struct call_tree;

enum {
	CALL_TREE_ROOT = 0
};

struct call_tree *call_tree_new(void);
void call_tree_free(struct call_tree *tree);
typedef struct call_tree CallTree;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)

/* The frame's number in this tree. Its text is copied. */
uint32_t call_tree_frame(struct call_tree *tree, const struct frame *frame);
/* The node for `frame` called from `parent`, made if it is new. */
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t frame);
/* Adds weight to the stack that ends at `node`. The weight need not be a whole number. */
void call_tree_add(struct call_tree *tree, uint32_t node, double weight);
void call_tree_merge(struct call_tree *into, const struct call_tree *from);
double call_tree_total(const struct call_tree *tree);

/* Nodes are numbered from CALL_TREE_ROOT up, each after its parent. The texts are the tree's. */
struct call_node {
	uint32_t parent;
	struct frame frame;
	double self;
};

uint32_t call_tree_node_count(const struct call_tree *tree);
struct call_node call_tree_node(const struct call_tree *tree, uint32_t node);

/* A new tree in which every stack runs from its leaf to its root. It has no breakdown. */
struct call_tree *call_tree_reversed(const struct call_tree *tree);

typedef bool name_test(const char *name, void *data);
/*
 * Drops the stacks in which some frame passes the test or, with `keep`, those in which none does.
 */
void call_tree_filter(struct call_tree *tree, name_test *test, void *data, bool keep);

#endif
