/* Brings the statistics of a result up to date with its runs. */
#ifndef ANALYSIS_DERIVE_H
#define ANALYSIS_DERIVE_H

#include "model/result.h"

/* Only `changed` has new runs; NULL if any point may. The scaling breakdown is left as it is. */
void result_derive(struct result *result, const struct point *changed);

#endif
