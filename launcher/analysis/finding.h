/* The scaling breakdown's diagnosis, in plain words. */
#ifndef ANALYSIS_FINDING_H
#define ANALYSIS_FINDING_H

#include "model/result.h"

/* Sets `cause` and `finding` in the point's `scaling`, from the rest of it. */
void finding_derive(const struct result *result, const struct point *baseline, struct point *point);

#endif
