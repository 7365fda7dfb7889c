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

/* One profile, or the two of a difference. */
struct source_view {
	struct annotated_term terms[2];
	size_t term_count;
};

static void add_function(cJSON *functions, struct annotator *annotator, const char *name,
			 const struct source_view *view)
{
	g_autoptr(Annotation) annotation =
		annotation_new(annotator, name, view->terms, view->term_count);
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
static void add_hottest(GPtrArray *names, const struct call_tree *tree)
{
	g_autoptr(GArray) own = call_tree_own_functions(tree), all = call_tree_functions(tree);
	for (int list = 0; list < 2; list++) {
		const GArray *costs = list ? all : own;
		for (guint i = 0; i < MIN(costs->len, MOST_FUNCTIONS); i++) {
			const struct function_cost *cost =
				&g_array_index(costs, struct function_cost, i);
			if (cost->self >= LEAST_SHARE * call_tree_total(tree) &&
			    !g_ptr_array_find_with_equal_func(names, cost->name, g_str_equal, NULL))
				g_ptr_array_add(names, (char *)cost->name);
		}
	}
}

static void put_view(FILE *out, const char *id, struct annotator *annotator,
		     const struct source_view *view)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(cJSON) functions = cJSON_CreateArray();
	for (size_t i = 0; i < view->term_count; i++)
		add_hottest(names, view->terms[i].tree);
	for (guint i = 0; i < names->len; i++)
		add_function(functions, annotator, names->pdata[i], view);
	fprintf(out, "<script type=\"application/json\" id=\"%s\">", id);
	html_put_json(out, functions);
	fputs("</script>\n", out);
}

/* NULL if the point has no profile that can be read and has any weight. */
static struct call_tree *load_profile(const struct folder *folder, const struct point *point)
{
	const struct profile *profile = point_profile(point, PROFILE_OTHER, "instructions")
						?: point_profile(point, PROFILE_CPU, NULL);
	g_autoptr(CallTree) tree = profile ? profile_load(folder, profile, NULL) : NULL;
	return tree && call_tree_total(tree) > 0 ? g_steal_pointer(&tree) : NULL;
}

static void put_result(FILE *out, const struct folder *folder, struct annotator *annotator,
		       const struct result *result, unsigned index)
{
	const struct point *baseline = result_point(result, result->scaling.baseline);
	g_autoptr(CallTree) before = baseline ? load_profile(folder, baseline) : NULL;
	FOR_EACH(point, result->points) {
		g_autoptr(CallTree) tree = load_profile(folder, point);
		if (!tree)
			continue;
		g_autofree char *id = g_strdup_printf("source-%u-%d", index, point->threads);
		put_view(out, id, annotator,
			 &(struct source_view){ { { tree, 1 / call_tree_total(tree) } }, 1 });
		double scale = point->scaling.change.baseline_scale;
		if (!before || point == baseline || !(scale > 0))
			continue;
		struct source_view difference = { .term_count = 2 };
		annotated_difference(difference.terms, tree, before, scale);
		g_autofree char *difference_id = g_strconcat(id, "-difference", NULL);
		put_view(out, difference_id, annotator, &difference);
	}
}

void html_put_sources(FILE *out, const struct folder *folder, const struct result_list *results)
{
	g_autoptr(Annotator) annotator = annotator_new(results, false);
	for (unsigned i = 0; i < results->len; i++)
		put_result(out, folder, annotator, results->items[i], i);
}
