/* The analyses of two call trees: loads the trees, and draws the differential flamegraphs. */
#ifndef STORE_DIFFERENTIAL_H
#define STORE_DIFFERENTIAL_H

#include "analysis/comparison.h"
#include "store/folder.h"

/* Reads the profiles that are not in memory and explains the scaling, but draws nothing. */
bool differential_explain(const struct folder *folder, struct result *result, GError **error);
/* Sets each point's `scaling`. The result must be derived. */
bool differential_of_scaling(const struct folder *folder, struct result *result, GError **error);

/* Adds the functions that moved and the facts that differ. `sides` are the two results' folders. */
bool differential_of_comparison(struct comparison *comparison, const struct folder *const sides[2],
				const struct folder *output, GError **error);

#endif
