/* When the threads of a profiled run worked at the same time, by its time series. */
#ifndef ANALYSIS_CAUSES_OVERLAP_H
#define ANALYSIS_CAUSES_OVERLAP_H

#include "analysis/evidence.h"

/*
 * Whether several threads did a fair share of the same work, but one after the other. Uneven work
 * looks different: there the threads start together.
 */
bool overlap_is_lacking(const struct point_evidence *evidence);

/*
 * The share of the window that lies before threads first worked together, or after they last did.
 * It is 1 if they never did, or if the run has no series.
 */
double overlap_margins(const struct point_evidence *evidence);

#endif
