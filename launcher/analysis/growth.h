/* How the cost of functions differs between two CPU profiles, at equal work. */
#ifndef ANALYSIS_GROWTH_H
#define ANALYSIS_GROWTH_H

#include "flamegraph/functions.h"
#include "model/model.h"

struct weighed_profile {
	const struct call_tree *tree; /* in samples */
	double cost;		      /* what all of it stands for: CPU seconds per unit of work */
	/* Of the later profile: the relative standard error of the two costs' ratio; 0 if unknown.
	 */
	double error;
};

enum growth_direction {
	GROWTH_UP,
	GROWTH_EITHER_WAY,
};

/*
 * Lists the own functions (flamegraph/own_code.h) whose cost moved by more than sampling can
 * explain, the largest move first, and sets `baseline_scale`. Sets nothing unless both profiles
 * have samples and a cost.
 */
void growth_describe(struct profile_change *into, struct weighed_profile before,
		     struct weighed_profile after, enum growth_direction direction);

/*
 * The samples that each profile needs, if one function that changes the whole cost by this share
 * is to be listed. 0 for a change that is too small to list.
 */
double growth_samples_needed(double change);

/* An own function's weights in two trees. */
struct function_pair {
	struct function_cost function; /* from the tree in which it weighs more */
	double before, after;
};

/* An array of the above. Its texts are the trees'. */
GArray *growth_pair_functions(const struct call_tree *before, const struct call_tree *after);
/* Lists a function with its two costs, unless it moved by too small a share of `whole`. */
void growth_add(struct moved_function_list *list, const struct function_cost *function,
		double before, double after, double whole);
/* Keeps the largest moves, in falling order. */
void growth_rank(struct moved_function_list *list);

/* The callee that has most of an own function's weight, or NULL. */
const char *function_main_call(const struct function_cost *function);
void code_place_set(struct code_place *place, const char *name, const char *file, uint32_t line);

#endif
