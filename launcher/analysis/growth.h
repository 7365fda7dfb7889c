/* How the cost of functions differs between two CPU profiles, at equal work. */
#ifndef ANALYSIS_GROWTH_H
#define ANALYSIS_GROWTH_H

#include "flamegraph/functions.h"
#include "model/model.h"

struct weighed_profile {
	const struct call_tree *tree; /* in samples */
	double cost;		      /* what all of it stands for: CPU seconds per unit of work */
};

enum growth_direction {
	GROWTH_UP,
	GROWTH_EITHER_WAY,
};

/*
 * Lists the functions whose own cost moved by more than sampling can explain, the largest move
 * first, and sets `baseline_scale`. Sets nothing unless both profiles have samples and a cost.
 */
void growth_describe(struct profile_change *into, struct weighed_profile before,
		     struct weighed_profile after, enum growth_direction direction);

void code_place_set(struct code_place *place, const char *name, const char *file, uint32_t line);

#endif
