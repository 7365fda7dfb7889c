/* Tables for spreadsheets and scripts, by RFC 4180. What was not measured is an empty cell. */
#ifndef REPORT_CSV_H
#define REPORT_CSV_H

#include "flamegraph/exchange.h"
#include "model/result.h"

/* A row for each thread count of each result, and a column for each figure that any has. */
void csv_write_results(const struct result_list *results, FILE *out);
void csv_write_functions(const struct call_tree *tree, const struct profile_meaning *meaning,
			 FILE *out);

#endif
