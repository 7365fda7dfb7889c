/* report.html: one file that holds its data, scripts and styles, and fetches nothing. */
#ifndef REPORT_HTML_H
#define REPORT_HTML_H

#include "base/json.h"
#include "model/result.h"
#include "store/folder.h"

/* A profile that cannot be read is no error: the page gives the reason in its place. */
bool html_report_write(const struct folder *folder, const struct result_list *results,
		       GError **error);

/* The arrays hold a CPU tree, or NULL, for each entry of the comparison's "comparisons". */
bool html_comparison_write(const struct folder *folder, const cJSON *comparison,
			   const GPtrArray *base_trees, const GPtrArray *new_trees, GError **error);

#endif
