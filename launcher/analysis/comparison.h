/* NEW against BASE: for each configuration and thread count, the change and a verdict. */
#ifndef ANALYSIS_COMPARISON_H
#define ANALYSIS_COMPARISON_H

#include "base/json.h"
#include "store/folder.h"

struct comparison_side {
	const char *label;
	const cJSON *results;
	const struct folder *folder; /* only the profiles need it */
};

struct comparison_rules {
	double threshold; /* a smaller change, as a share, is none */
	double alpha;	  /* that any of the intervals misses */
	bool paired;	  /* the two sides' Nth runs were one round */
};

/*
 * What compare.json holds, but for the functions. Sides that have nothing in common are an error.
 */
cJSON *comparison_derive(const struct comparison_side *base, const struct comparison_side *changed,
			 const struct comparison_rules *rules, GError **error);

/* Whether no verdict is "cannot tell", and whether every entry has a result on both sides. */
bool comparison_is_decided(const cJSON *comparison);
bool comparison_is_complete(const cJSON *comparison);

/*
 * Adds the functions that moved, and draws the differential flamegraphs into `output`. Appends each
 * entry's CPU trees, or NULL, to the two lists.
 */
bool comparison_add_functions(cJSON *comparison, const struct comparison_side *base,
			      const struct comparison_side *changed, const struct folder *output,
			      GPtrArray *base_trees, GPtrArray *new_trees, GError **error);

#endif
