/* The scaling breakdown's diagnosis, in plain words. */
#ifndef ANALYSIS_FINDING_H
#define ANALYSIS_FINDING_H

#include "base/json.h"

enum loss {
	LOSS_SERIAL,
	LOSS_BLOCKING,
	LOSS_CPU_WAIT,
	LOSS_CPU_COST,
	LOSS_COUNT,
};

/* Each cause's key under "causes". */
extern const char *const cause_keys[LOSS_COUNT];

/* Sets "cause" and "finding" in the point's "scaling", from the rest of it. */
void finding_derive(const cJSON *result, const cJSON *baseline, cJSON *point);

#endif
