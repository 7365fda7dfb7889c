/* How the cost of functions differs between two CPU profiles, at equal work. */
#ifndef ANALYSIS_GROWTH_H
#define ANALYSIS_GROWTH_H

#include "base/json.h"
#include "flamegraph/functions.h"
#include "store/folder.h"

struct weighed_profile {
	const struct call_tree *tree; /* in samples */
	double cost;		      /* what all of it stands for: CPU seconds per unit of work */
};

enum growth_direction {
	GROWTH_UP,
	GROWTH_EITHER_WAY,
};

/*
 * Sets "functions" of `into`: those whose own cost moved by more than sampling can explain, the
 * largest move first. Sets "baseline_scale", which brings the weights of `before` to the work of
 * `after`. False, and nothing is set, unless both profiles have samples and a cost.
 */
bool growth_describe(cJSON *into, struct weighed_profile before, struct weighed_profile after,
		     enum growth_direction direction);
/* Draws the differential flamegraph of what was so described, and sets "diff_svg". */
bool growth_draw(cJSON *into, const struct call_tree *before, const struct call_tree *after,
		 const char *title, const struct folder *folder, const char *path, GError **error);

/* Sets "name", "file" and "line". */
void function_describe(cJSON *into, const struct function_cost *function);

#endif
