/* What the page's script reads: JSON, in script elements. page/types.d.ts describes it. */
#ifndef REPORT_HTML_DATA_H
#define REPORT_HTML_DATA_H

#include "base/json.h"
#include "flamegraph/call_tree.h"
#include "model/result.h"

#include <stdio.h>

void html_put_json(FILE *out, const cJSON *value);
/* The members "results" and "labels" of the page's data, each after a comma. */
void html_put_results(FILE *out, const struct result_list *results);
/* The member "charts", after a comma. */
void html_put_charts(FILE *out, const struct result_list *results);

/* What a page still has room for. A small profile leaves its share to the later ones. */
struct html_budget {
	size_t rows, profiles;
};

struct html_budget html_budget_for(size_t profiles);

/* Each profile is an element of its own, which the script parses only when it is shown. */
void html_put_profile(FILE *out, const char *id, const struct call_tree *tree,
		      struct html_budget *budget);
/*
 * A profile's weights by thread and time, if it has any, in an element of their own. `rows` has the
 * page's row for each node. Beyond about `most` weights, pools and then time slices are merged.
 */
void html_put_breakdown(FILE *out, const char *id, const struct call_tree *tree,
			const uint32_t *rows, size_t most);
/* The members "source_lines" and "row_lines" of a profile. `rows` is 0 for a node without its own
 * row. */
void html_put_lines(FILE *out, const struct call_tree *tree, const uint32_t *rows);
void html_put_missing_profile(FILE *out, const char *id, const char *reason);

#endif
