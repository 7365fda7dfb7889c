/* Tables for an issue, a pull request or a CI summary. */
#ifndef REPORT_MARKDOWN_H
#define REPORT_MARKDOWN_H

#include "flamegraph/exchange.h"
#include "model/result.h"

/* A row for each configuration and thread count. */
struct table *markdown_results_table(const struct result_list *results);
/* The results, their findings and warnings, and the machine. */
void markdown_write_results(const struct result_list *results, FILE *out);
/* The hottest functions. */
void markdown_write_functions(const struct call_tree *tree, const struct profile_meaning *meaning,
			      FILE *out);

#endif
