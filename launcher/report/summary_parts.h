/*
 * The parts of the terminal summary. `points` is a list of the thread counts to show, never empty.
 */
#ifndef REPORT_SUMMARY_PARTS_H
#define REPORT_SUMMARY_PARTS_H

#include <stdio.h>

#include "base/json.h"
#include "report/table.h"

/* Starts the row of a point with its thread count. */
void summary_start_row(struct table *table, const cJSON *point);

/* Sets the table off by an empty line, unless it has nothing to show. */
void summary_print_table(FILE *file, const struct table *table);

void summary_print_counters(FILE *file, const GPtrArray *points);
void summary_print_bandwidth(FILE *file, const GPtrArray *points);
void summary_print_characterization(FILE *file, const GPtrArray *points);
void summary_print_unmeasured(FILE *file, const cJSON *point);

void summary_print_hottest(FILE *file, const GPtrArray *points, bool in_full);
void summary_print_sampling(FILE *file, const cJSON *result, bool only_faults);
void summary_print_latency(FILE *file, const GPtrArray *points);
void summary_print_regions(FILE *file, const cJSON *point);
void summary_print_ranks(FILE *file, const GPtrArray *points);

#endif
