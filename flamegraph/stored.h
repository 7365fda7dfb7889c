/* A call tree on disk, with its files, lines, exact weights and breakdown. */
#ifndef FLAMEGRAPH_STORED_H
#define FLAMEGRAPH_STORED_H

#include "flamegraph/call_tree.h"

#include <stdio.h>

/* Like every writer in this folder, it leaves write errors for the caller's ferror or fclose. */
void stored_tree_write(const struct call_tree *tree, FILE *out);

/* Trusts nothing in the bytes. */
struct call_tree *stored_tree_parse(const void *bytes, size_t size, GError **error);

#endif
