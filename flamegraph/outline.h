/* A call tree as it is drawn: by function, without lines, depth first, callees by name. */
#ifndef FLAMEGRAPH_OUTLINE_H
#define FLAMEGRAPH_OUTLINE_H

#include "flamegraph/call_tree.h"

struct outline_label {
	char *name; /* printable */
	enum frame_kind kind;
};

/* A row's total exceeds its self weight and its callees' totals by what was left out below it. */
struct outline_row {
	uint32_t label;
	uint32_t depth; /* 1 for the outermost frames */
	double self, total;
	double self_before, total_before;
};

/* A call that only the earlier tree has. */
struct outline_loss {
	char *name; /* printable */
	double total_before;
};

enum {
	OUTLINE_LOSSES = 3
};

struct outline {
	struct outline_label *labels;
	struct outline_row *rows;
	uint32_t label_count, row_count;
	uint32_t depth;	   /* of the deepest row */
	uint32_t left_out; /* rows */
	double total, total_before;
	uint32_t *node_rows; /* if asked for: each node's row plus 1, or 0 if it was left out */
	double vanished;     /* what of `total_before` was in frames that have no weight now */
	/* The heaviest first; the unused have no name. */
	struct outline_loss losses[OUTLINE_LOSSES];
};

/* All members may be 0, for the whole of one tree. */
struct outline_request {
	const struct call_tree *before; /* to compare with */
	double before_scale;
	double least_total; /* lighter rows are left out */
	uint32_t most_rows; /* past it, the lightest are left out too */
	bool wants_node_rows;
};

struct outline *outline_new(const struct call_tree *tree, const struct outline_request *request);
void outline_free(struct outline *outline);
typedef struct outline Outline;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outline, outline_free)

#endif
