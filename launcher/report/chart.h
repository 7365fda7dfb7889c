/*
 * Results against thread counts, as an SVG for one column of a paper. It reads in grey too. The
 * page shows the same drawing.
 */
#ifndef REPORT_CHART_H
#define REPORT_CHART_H

#include "model/result.h"

#include <stdio.h>

enum {
	CHART_MOST_RESULTS = 8
};

enum chart_quantity {
	CHART_RESULT,
	CHART_SPEEDUP,
};

/* Writes nothing if the results do not fit one chart. */
bool chart_write(const struct result_list *results, enum chart_quantity quantity, FILE *out,
		 GError **error);

#endif
