/* Where a result comes from: what was planned, on which machine, with which binary. */
#ifndef STORE_PROVENANCE_H
#define STORE_PROVENANCE_H

#include "model/result.h"
#include "plan/plan.h"

/* A result with no runs yet, for the configuration at that place in the plan. */
struct result *provenance_new_result(const struct plan *plan, guint index);

/* What keeps two results from being parts of one measurement, as a phrase; NULL if nothing does. */
char *provenance_mismatch(const struct result *a, const struct result *b);

/* Appends each fact of the environment or config that differs, unless the list has its key. */
void provenance_differences(struct differing_fact_list *list, const struct result *base,
			    const struct result *changed);
/* The facts of `env` that `other` has otherwise, as a JSON object. */
cJSON *provenance_own_facts(const struct environment *env, const struct environment *other);

/* The kind of machine in an environment: results are one curve only where this is equal. */
char *provenance_hardware(const struct environment *env);

#endif
