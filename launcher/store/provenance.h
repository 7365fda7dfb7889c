/* Where a result comes from: what was planned, on which machine, with which binary. */
#ifndef STORE_PROVENANCE_H
#define STORE_PROVENANCE_H

#include "base/json.h"
#include "plan/plan.h"

/* A result with no runs yet, for the configuration at that place in the plan. */
cJSON *provenance_new_result(const struct plan *plan, guint index);

/* What keeps two results from being parts of one measurement, as a phrase; NULL if nothing does. */
char *provenance_mismatch(const cJSON *a, const cJSON *b);

/* The kind of machine in an "env": results are one curve only where this is equal. */
char *provenance_hardware(const cJSON *env);

#endif
