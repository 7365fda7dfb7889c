#include "report/html_source.h"

#include "flamegraph/functions.h"
#include "flamegraph/own_code.h"
#include "report/annotation.h"
#include "report/html_data.h"
#include "store/profiles.h"

enum {
	MOST_FUNCTIONS = 12,
	MOST_ROWS = 2000,
};
static const double LEAST_SHARE = 0.01;

static void add_cost(cJSON *json, struct annotated_cost cost)
{
	json_set_number(json, "self", cost.self);
	json_set_number(json, "total", cost.total);
}

static void add_rows(cJSON *function, const char *key, const GArray *rows)
{
	for (guint i = 0; i < MIN(rows->len, MOST_ROWS); i++) {
		const struct annotated_row *row = &g_array_index(rows, struct annotated_row, i);
		cJSON *json = json_append(json_array(function, key));
		json_set_text(json, "label", row->label);
		json_set_text(json, "text", row->text);
		json_set_text(json, "origin", row->origin);
		if (row->heading)
			json_set_text(json, "heading", row->heading);
		if (row->follows_gap)
			cJSON_AddTrueToObject(json, "follows_gap");
		if (row->is_sampled)
			add_cost(json, row->cost);
	}
	if (rows->len > MOST_ROWS)
		cJSON_AddTrueToObject(function, "cut");
}

static void add_function(cJSON *functions, struct annotator *annotator, const char *name,
			 const struct call_tree *tree)
{
	struct annotated_term term = { tree, 1 / call_tree_total(tree) };
	g_autoptr(Annotation) annotation = annotation_new(annotator, name, &term, 1);
	if (!annotation->lines->len && !annotation->instructions->len)
		return;
	cJSON *json = json_append(functions);
	json_set_text(json, "name", name);
	add_cost(json, annotation->cost);
	for (guint i = 0; i < annotation->notes->len; i++)
		cJSON_AddItemToArray(json_array(json, "notes"),
				     cJSON_CreateString(annotation->notes->pdata[i]));
	add_rows(json, "lines", annotation->lines);
	add_rows(json, "instructions", annotation->instructions);
}

/* The hottest of the user's own functions come first, then the hottest of any. */
static void put_source(FILE *out, struct annotator *annotator, const struct call_tree *tree)
{
	g_autoptr(GArray) own = call_tree_own_functions(tree), all = call_tree_functions(tree);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(cJSON) functions = cJSON_CreateArray();
	for (int list = 0; list < 2; list++) {
		const GArray *costs = list ? all : own;
		for (guint i = 0; i < MIN(costs->len, MOST_FUNCTIONS); i++) {
			const struct function_cost *cost =
				&g_array_index(costs, struct function_cost, i);
			if (cost->self >= LEAST_SHARE * call_tree_total(tree) &&
			    g_hash_table_add(seen, (char *)cost->name))
				add_function(functions, annotator, cost->name, tree);
		}
	}
	html_put_json(out, functions);
}

void html_put_sources(FILE *out, const struct folder *folder, const struct result_list *results)
{
	g_autoptr(Annotator) annotator = annotator_new(results, false);
	for (unsigned i = 0; i < results->len; i++) {
		FOR_EACH(point, results->items[i]->points) {
			const struct profile *profile =
				point_profile(point, PROFILE_OTHER, "instructions")
					?: point_profile(point, PROFILE_CPU, NULL);
			g_autoptr(CallTree) tree =
				profile ? profile_load(folder, profile, NULL) : NULL;
			if (!tree || !(call_tree_total(tree) > 0))
				continue;
			fprintf(out, "<script type=\"application/json\" id=\"source-%u-%d\">", i,
				point->threads);
			put_source(out, annotator, tree);
			fputs("</script>\n", out);
		}
	}
}
