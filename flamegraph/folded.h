/* Folded stacks, as flamegraph.pl reads them: `root;caller;leaf COUNT`, one a line. */
#ifndef FLAMEGRAPH_FOLDED_H
#define FLAMEGRAPH_FOLDED_H

#include "flamegraph/call_tree.h"

#include <stdio.h>

/* What follows a frame's name, by enum frame_kind. */
extern const char *const frame_kind_suffixes[];

/* Sorted by name, with whole counts that add up to the rounded total. */
void folded_write(const struct call_tree *tree, FILE *out);

#endif
