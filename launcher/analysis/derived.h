/* Metrics that follow from counts: ratios, shares, and counts per operation. */
#ifndef ANALYSIS_DERIVED_H
#define ANALYSIS_DERIVED_H

#include "model/model.h"

/* Sets each ratio whose counts were measured and, if `operations` is above 0, `per_operation`. */
void derived_metrics_set(struct derived_metrics *derived, const struct named_number_list *counts,
			 double operations);

#endif
