/* Folded stacks, as flamegraph.pl reads them: `root;caller;leaf COUNT`, one a line. */
#ifndef FLAMEGRAPH_FOLDED_H
#define FLAMEGRAPH_FOLDED_H

#include "flamegraph/call_tree.h"

#include <stdio.h>

/* What follows a frame's name, by enum frame_kind. */
extern const char *const frame_kind_suffixes[];

/* Sorted by name, with whole counts that add up to the rounded total. */
void folded_write(const struct call_tree *tree, FILE *out);

#define FOLDED_MAX_BYTES ((size_t)4 << 30)

enum {
	FOLDED_MAX_DEPTH = 100000,
	FOLDED_MAX_NODES = 50000000,
};

struct folded {
	struct call_tree *tree;
	struct call_tree *before; /* the first column, if every line has two counts; else NULL */
	GPtrArray *warnings;	  /* of text */
};

/* Whether a word is a count: a number that is not negative, perhaps in quotes. */
bool folded_parse_count(const char *start, size_t length, double *count);

/* An error names the line. Text without stacks is an error too. */
struct folded *folded_parse(const char *text, size_t size, GError **error);
/* Reads a file or a pipe to its end. */
struct folded *folded_read(int descriptor, GError **error);
void folded_free(struct folded *folded);
typedef struct folded Folded;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Folded, folded_free)

#endif
