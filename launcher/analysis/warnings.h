/* Reasons to doubt a result. */
#ifndef ANALYSIS_WARNINGS_H
#define ANALYSIS_WARNINGS_H

#include "model/result.h"

/* Sets the result's warnings: those of its runs, and those that its statistics call for. */
void warnings_derive(struct result *result);

#endif
