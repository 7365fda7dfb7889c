/* A point's contended cache lines, from those of its runs. */
#ifndef ANALYSIS_SHARING_H
#define ANALYSIS_SHARING_H

#include "model/result.h"

/*
 * An object that is not `certain` counts only if a function that uses it costs more than at the
 * baseline, so call this again once `point->scaling.change` is known.
 */
void sharing_derive(struct point *point);

#endif
