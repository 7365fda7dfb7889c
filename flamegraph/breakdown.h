/*
 * What a call tree knows beyond names and lines: the module and address of each frame, and the
 * thread and time of each weight. It lies beside the tree's nodes, so that addresses split no box
 * of a flamegraph.
 *
 * A node's `self` may exceed the sum of its weights here. The rest has no address, thread or time:
 * a row such as "[not sampled]", or a profile from folded text or a version 1 file.
 *
 * call_tree_merge lays runs and ranks over each other. Each counts time from its own window's first
 * opening, and the sum has the longest slices of any. Threads stay apart unless their names and IDs
 * are all equal, within the limits of struct profile_thread.
 */
#ifndef FLAMEGRAPH_BREAKDOWN_H
#define FLAMEGRAPH_BREAKDOWN_H

#include "flamegraph/call_tree.h"
#include "flamegraph/weights.h"

/* An executable segment of a module, as pprof's Mapping is. */
struct code_mapping {
	const char *path; /* or "[kernel]", "[vdso]", "[anon]" for generated code, "[unknown]" */
	const char *build_id; /* in hexadecimal; "" if there is none */
	/* The segment in the file's own addresses. All 0 if the file could not be read. */
	uint64_t start, end, file_offset;
	/* To recognize a file without a build ID; otherwise 0. */
	uint64_t file_size, modified_seconds;
};

/* Mappings and address nodes are numbered from 1. The mapping's texts are copied. */
uint32_t call_tree_add_mapping(struct call_tree *tree, const struct code_mapping *mapping);
uint32_t call_tree_add_address(struct call_tree *tree, struct address_node address);
/* As call_tree_add, for the stack that ends at an address node. Time 0 is the first opening. */
void call_tree_add_timed(struct call_tree *tree, uint32_t address, struct timed_weight weight);

struct code_mapping call_tree_mapping(const struct call_tree *tree, uint32_t mapping);
const struct address_node *call_tree_address(const struct call_tree *tree, uint32_t address);
/* Each weight's key is the number of an address node, and its slice is below MOST_SLICES. */
const struct weights *call_tree_weights(const struct call_tree *tree);

#endif
