/* NEW against BASE: for each configuration and thread count, the change and a verdict. */
#ifndef ANALYSIS_COMPARISON_H
#define ANALYSIS_COMPARISON_H

#include "analysis/change.h"

struct comparison_side {
	const char *label;
	const struct result_list *results;
};

struct comparison_rules {
	double threshold; /* a smaller change, as a share, is none */
	double alpha;	  /* the probability that any of the intervals misses */
	bool paired;	  /* the two sides' Nth runs were one round */
};

/*
 * All but the environment and the functions. The results must outlive it. Sides that have nothing
 * in common are an error.
 */
struct comparison *comparison_derive(const struct comparison_side *base,
				     const struct comparison_side *changed,
				     const struct comparison_rules *rules, GError **error);

/* Whether no verdict is "cannot tell", and whether every entry has a result on both sides. */
bool comparison_is_decided(const struct comparison *comparison);
bool comparison_is_complete(const struct comparison *comparison);

/* The profile of one side (0 or 1) whose functions are compared, or NULL. */
struct profile *compared_profile(const struct compared_point *entry, int side);
/* Lists the functions and waits that moved. Those trees and the waits' must be loaded. */
void compare_functions(struct compared_point *entry, bool paired);
/* Of paired runs: the samples a side that would name the function behind a change, or 0. */
double compared_samples_needed(const struct compared_point *entry);

#endif
