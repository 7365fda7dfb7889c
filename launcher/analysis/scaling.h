/* Where the speed-up went that each thread count lost against the lowest one. */
#ifndef ANALYSIS_SCALING_H
#define ANALYSIS_SCALING_H

#include "base/json.h"
#include "store/folder.h"

/* Sets each point's "scaling", and draws its differential flamegraph. The result is derived. */
bool scaling_explain(const struct folder *folder, cJSON *result, GError **error);

#endif
