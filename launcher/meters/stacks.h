/* Distinct stacks, each stored once as locations, and named only when the run is over. */
#ifndef METERS_STACKS_H
#define METERS_STACKS_H

#include "flamegraph/breakdown.h"
#include "symbolizer/symbolizer.h"

struct stacks;

enum {
	STACK_EMPTY,
	STACK_TRUNCATED, /* the root of every stack that lost its callers */
};

struct stacks *stacks_new(struct symbolizer *symbolizer);
void stacks_free(struct stacks *stacks);

/* The stack that `location` makes when it is called from `caller`. */
uint32_t stacks_push(struct stacks *stacks, uint32_t caller, location_t location);
uint32_t stacks_from_chain(struct stacks *stacks, const struct chain *chain, enum unwind_end end);
bool stacks_is_truncated(const struct stacks *stacks, uint32_t stack);
/* An array of location_t, innermost first. */
GArray *stacks_locations(const struct stacks *stacks, uint32_t stack);

/* Namers made from now on leave interpreters' dispatch frames out (runtimes/folding.h). */
void stacks_fold_dispatch(struct stacks *stacks);

/* Adds stacks to one call tree, naming each location once. */
struct stack_namer;

struct stack_namer *stack_namer_new(struct stacks *stacks, struct call_tree *tree);
void stack_namer_free(struct stack_namer *namer);
typedef struct stack_namer StackNamer;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackNamer, stack_namer_free)

/* The node at which the stack ends, made if it is new. */
uint32_t stack_namer_node(struct stack_namer *namer, uint32_t stack);
/* For a weight that has no thread or time. */
void stack_namer_add(struct stack_namer *namer, uint32_t stack, double weight);
void stack_namer_add_timed(struct stack_namer *namer, uint32_t stack, struct timed_weight weight);

/* A row that stands for time without a stack, such as "[kernel]". */
void call_tree_add_row(struct call_tree *tree, const char *name, enum frame_kind kind,
		       double weight);

#endif
