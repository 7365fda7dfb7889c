/* From ensembles of timings to cycles. */
#ifndef CYCLES_ANALYSIS_H
#define CYCLES_ANALYSIS_H

#include "cycles/passes.h"
#include "model/model.h"

DEFINE_MODEL_AUTOPTR(FunctionTiming, function_timing)

/* There must be at least one pass. */
struct function_timing *cycles_analyse(const struct passes *passes);

/* Whether the passes agree well enough to stop. */
bool cycles_are_steady(const struct passes *passes);

#endif
