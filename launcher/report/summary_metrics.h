/* The summary's tables of metrics. Each has a row for each of `points`, which is never empty. */
#ifndef REPORT_SUMMARY_METRICS_H
#define REPORT_SUMMARY_METRICS_H

#include <stdio.h>

#include "model/result.h"

void summary_print_counters(FILE *file, const struct result *result,
			    const struct point_list *points);
void summary_print_latency(FILE *file, const struct point_list *points);
void summary_print_regions(FILE *file, const struct point *point);
void summary_print_ranks(FILE *file, const struct point_list *points);
void summary_print_bandwidth(FILE *file, const struct point_list *points);
/* The metrics that have no table of their own. */
void summary_print_generic(FILE *file, const struct point_list *points);
void summary_print_unmeasured(FILE *file, const struct point *point);
/* The figures that the timed runs lack, by their headings in the tables. */
void summary_print_borrowed(FILE *file, const struct point *point);

#endif
