/* Figures that follow from counts: ratios, shares, and counts per operation. */
#ifndef ANALYSIS_DERIVED_H
#define ANALYSIS_DERIVED_H

#include <cjson/cJSON.h>
#include <stdbool.h>

/*
 * A new object from a "perf" object: every figure of the table below whose counts are there, and,
 * if `operations` is above 0, "per_operation" with each count by its name. It may be empty.
 */
cJSON *derived_figures(const cJSON *perf, double operations);

struct derived_figure {
	const char *key;
	const char *title;
	bool share; /* from 0 to 1, to be shown as a percentage */
	/* Each is one or more names for the same count, with blanks between them. */
	const char *numerator, *denominator;
	double factor;
};

/* In the order to show them; ends with a row of NULL. */
extern const struct derived_figure derived_figure_table[];

#endif
