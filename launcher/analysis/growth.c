#include "analysis/growth.h"

#include <math.h>

#include "analysis/distributions.h"
#include "flamegraph/svg.h"

enum {
	MOST_FUNCTIONS = 10
};

/* A smaller move, as a share of the whole cost, is not worth a reader's time. */
static const double LEAST_MOVE = 0.02;
/* That any function is listed though none has moved. */
static const double ALPHA = 0.01;

void function_describe(cJSON *into, const struct function_cost *function)
{
	json_set_text(into, "name", function->name);
	json_set_text(into, "file", function->file);
	json_set_number(into, "line", function->line ? (double)function->line : NAN);
}

struct pair {
	const struct function_cost *function;
	double before; /* samples */
	double after;
};

/* By name; a function of the kernel and one of the program that share theirs count as one. */
static void pair_up(GHashTable *pairs, const GArray *costs, bool after)
{
	for (guint i = 0; i < costs->len; i++) {
		const struct function_cost *cost = &g_array_index(costs, struct function_cost, i);
		if (!(cost->self > 0))
			break;
		struct pair *pair = g_hash_table_lookup(pairs, cost->name);
		if (!pair) {
			pair = g_new0(struct pair, 1);
			g_hash_table_insert(pairs, (void *)cost->name, pair);
		}
		if (!(after ? pair->after : pair->before))
			pair->function = cost;
		*(after ? &pair->after : &pair->before) += cost->self;
	}
}

/*
 * The likelihood-ratio statistic for two Poisson counts whose rates would stand as 1 to `scale` had
 * nothing changed. Unlike a z-score it holds for the few samples of a function that is new.
 */
static double g_statistic(const struct pair *pair, double scale)
{
	double expected_before = (pair->before + pair->after) / (1 + scale);
	double half = 0;
	if (pair->before > 0)
		half += pair->before * log(pair->before / expected_before);
	if (pair->after > 0)
		half += pair->after * log(pair->after / (expected_before * scale));
	return sqrt(2 * fmax(half, 0));
}

static int largest_move_first(const cJSON *a, const cJSON *b)
{
	double difference = fabs(json_number(b, "share")) - fabs(json_number(a, "share"));
	if (difference != 0)
		return difference > 0 ? 1 : -1;
	return strcmp(json_text(a, "name"), json_text(b, "name"));
}

bool growth_describe(cJSON *into, struct weighed_profile before, struct weighed_profile after,
		     enum growth_direction direction)
{
	if (!before.tree || !after.tree)
		return false;
	double sample_before = before.cost / call_tree_total(before.tree);
	double sample_after = after.cost / call_tree_total(after.tree);
	double scale = sample_before / sample_after;
	if (!(isnormal(scale) && sample_before > 0 && sample_after > 0))
		return false;

	g_autoptr(GArray) costs_before = call_tree_functions(before.tree);
	g_autoptr(GArray) costs_after = call_tree_functions(after.tree);
	g_autoptr(GHashTable) pairs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	pair_up(pairs, costs_before, false);
	pair_up(pairs, costs_after, true);
	double bound = z_critical(ALPHA / MAX(1, g_hash_table_size(pairs)));

	cJSON *moved = cJSON_CreateArray();
	g_autoptr(GList) all = g_hash_table_get_values(pairs);
	for (const GList *item = all; item; item = item->next) {
		const struct pair *pair = item->data;
		double share =
			(pair->after * sample_after - pair->before * sample_before) / before.cost;
		if (!((direction == GROWTH_UP ? share : fabs(share)) >= LEAST_MOVE) ||
		    g_statistic(pair, scale) < bound)
			continue;
		cJSON *function = json_append(moved);
		function_describe(function, pair->function);
		json_set_number(function, "before", pair->before * sample_before);
		json_set_number(function, "after", pair->after * sample_after);
		json_set_number(function, "share", share);
	}
	json_sort(moved, largest_move_first);
	json_truncate(moved, MOST_FUNCTIONS);
	json_set(into, "functions", moved);
	json_set_number(into, "baseline_scale", scale);
	return true;
}

struct difference {
	const struct call_tree *before;
	double scale;
	const struct call_tree *after;
	const char *title;
};

static void print_difference(FILE *file, const void *data)
{
	const struct difference *difference = data;
	struct svg_options options = { .title = difference->title,
				       .subtitle = "At equal work: red costs more, blue less" };
	svg_write_difference(difference->before, difference->scale, difference->after, &options,
			     file);
}

bool growth_draw(cJSON *into, const struct call_tree *before, const struct call_tree *after,
		 const char *title, const struct folder *folder, const char *path, GError **error)
{
	struct difference difference = { before, json_number(into, "baseline_scale"), after,
					 title };
	if (!folder_write(folder, path, print_difference, &difference, error))
		return false;
	json_set_text(into, "diff_svg", path);
	return true;
}
