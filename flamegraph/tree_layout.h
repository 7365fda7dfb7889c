/* How a call tree is laid out, for the formats in this folder. */
#ifndef FLAMEGRAPH_TREE_LAYOUT_H
#define FLAMEGRAPH_TREE_LAYOUT_H

#include <glib.h>
#include <stdbool.h>

#include "flamegraph/frame.h"
#include "flamegraph/weights.h"

/* Whole numbers up to this total fit the 64-bit counts of every format. */
#define MAX_TOTAL_WEIGHT 4e18

enum {
	FRAME_KIND_COUNT = FRAME_JIT + 1,
	PREFETCH_DISTANCE = 32, /* in nodes */
};

struct tree_text {
	const char *bytes; /* ends in NUL */
	size_t length;
};

struct tree_frame {
	uint32_t name, file; /* numbers of texts */
	uint32_t line, kind;
};

/* A parent's number is always lower than its children's. */
struct tree_node {
	uint32_t parent, frame;
	double self;
};

struct tree_mapping {
	uint32_t path, build_id; /* numbers of texts */
	uint64_t start, end, file_offset, file_size, modified_seconds;
};

/* Text 0 is empty, frame 0 is the root's, and node 0 is the root, which has no weight itself. */
struct call_tree {
	struct tree_text *texts;
	struct tree_frame *frames;
	struct tree_node *nodes;
	uint32_t *first_children; /* by node; node_ids holds the other children */
	uint32_t text_count, frame_count, node_count;
	uint32_t indexed_count; /* later nodes are not yet in first_children and node_ids */
	struct id_table text_ids, frame_ids, node_ids;
	GStringChunk *storage;
	double total;
	struct id_set mappings, addresses;
	struct weights weights;
};

uint32_t tree_intern_text(struct call_tree *tree, const char *bytes, size_t length);
uint32_t tree_intern_frame(struct call_tree *tree, struct tree_frame frame);
/* For a node that is known to be new. It is indexed only if the tree is searched later. */
uint32_t tree_append_node(struct call_tree *tree, uint32_t parent, uint32_t frame);

static inline uint32_t tree_child_hash(uint32_t parent, uint32_t frame)
{
	return hash_mix(0, (uint64_t)parent << 32 | frame);
}

static inline void tree_prefetch_child(const struct call_tree *tree, uint32_t parent,
				       uint32_t frame)
{
	__builtin_prefetch(id_table_first(&tree->node_ids, tree_child_hash(parent, frame)));
}

static inline const char *tree_frame_name(const struct call_tree *tree, uint32_t frame)
{
	return tree->texts[tree->frames[frame].name].bytes;
}

/* Inlined copies of a function count with it. */
static inline enum frame_kind function_kind(enum frame_kind kind)
{
	return kind == FRAME_INLINED ? FRAME_NATIVE : kind;
}

/*
 * Makes the nodes of `from` in `into`, without weight, and returns the number that each has there.
 * Without `lines`, frames that differ only in file and line become one.
 */
uint32_t *tree_graft(struct call_tree *into, const struct call_tree *from, bool lines);

/* Adds the breakdown of `from` to that of `into`. `nodes` is what tree_graft returned. */
void tree_merge_breakdown(struct call_tree *into, const struct call_tree *from,
			  const uint32_t *nodes);

/* For each node, the sum of `self` over it and all below it; NULL stands for the nodes' own. */
double *tree_totals(const struct call_tree *tree, const double *self);
/*
 * The nodes but for the root, depth first. `sizes`, which starts as zeros, gets the number of nodes
 * from each one down. Unlike a walk along links, this does not wait for memory at every step.
 */
uint32_t *tree_depth_first(const struct call_tree *tree, uint32_t *sizes);
/* As call_tree_functions, with `self` as for tree_totals. */
GArray *tree_functions(const struct call_tree *tree, const double *self);

#endif
