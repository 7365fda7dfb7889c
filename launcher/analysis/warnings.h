/* Reasons to doubt a result. */
#ifndef ANALYSIS_WARNINGS_H
#define ANALYSIS_WARNINGS_H

#include "base/json.h"

/* Sets the result's "warnings": those of its runs, and those that its derived figures call for. */
void warnings_derive(cJSON *result);

/* A warning without its figures, by which its repeats are known. */
char *warning_wording(const char *warning);

#endif
