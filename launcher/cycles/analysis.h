/* From ensembles of timings to cycles. */
#ifndef CYCLES_ANALYSIS_H
#define CYCLES_ANALYSIS_H

#include <cjson/cJSON.h>
#include <stdbool.h>

#include "cycles/passes.h"

/* The object that `cycles --json` prints. There is at least one round. */
cJSON *cycles_analyse(const struct passes *passes);

/* Whether the passes agree well enough to stop. */
bool cycles_are_steady(const struct passes *passes);

#endif
