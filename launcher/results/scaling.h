/* Where the speed-up went that each thread count lost against the lowest one. */
#ifndef RESULTS_SCALING_H
#define RESULTS_SCALING_H

#include "results/folder.h"
#include "results/record.h"

/* Sets each point's "scaling", and draws its differential flamegraph. The result is derived. */
bool scaling_explain(const struct folder *folder, cJSON *result, GError **error);

#endif
