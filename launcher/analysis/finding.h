/* The scaling breakdown's diagnosis, in plain words. */
#ifndef ANALYSIS_FINDING_H
#define ANALYSIS_FINDING_H

#include "base/json.h"

enum cause {
	CAUSE_SERIAL,
	CAUSE_BLOCKING,
	CAUSE_CPU_WAIT,
	CAUSE_CPU_COST,
	CAUSE_COUNT,
};

/* Each cause's key under "causes". */
extern const char *const cause_keys[CAUSE_COUNT];

/* Sets "cause" and "finding" in the point's "scaling", from the rest of it. */
void finding_derive(const cJSON *result, const cJSON *baseline, cJSON *point);

#endif
