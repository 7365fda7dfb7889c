#include "analysis/growth.h"

#include "analysis/distributions.h"

enum {
	MOST_FUNCTIONS = 10
};

/* A smaller move, as a share of the whole cost, is not worth a reader's time. */
static const double LEAST_MOVE = 0.02;
/* The probability that a function is listed although none has moved. */
static const double ALPHA = 0.01;

void code_place_set(struct code_place *place, const char *name, const char *file, uint32_t line)
{
	text_set(&place->name, name);
	text_set(&place->file, file);
	place->line = line <= G_MAXINT ? (int)line : 0;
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

static int largest_move_first(const struct moved_function *a, const struct moved_function *b)
{
	double difference = fabs(b->share) - fabs(a->share);
	if (difference != 0)
		return difference > 0 ? 1 : -1;
	return strcmp(a->place.name, b->place.name);
}

void growth_describe(struct profile_change *into, struct weighed_profile before,
		     struct weighed_profile after, enum growth_direction direction)
{
	if (!before.tree || !after.tree)
		return;
	double sample_before = before.cost / call_tree_total(before.tree);
	double sample_after = after.cost / call_tree_total(after.tree);
	double scale = sample_before / sample_after;
	if (!(isnormal(scale) && sample_before > 0 && sample_after > 0))
		return;

	g_autoptr(GArray) costs_before = call_tree_functions(before.tree);
	g_autoptr(GArray) costs_after = call_tree_functions(after.tree);
	g_autoptr(GHashTable) pairs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	pair_up(pairs, costs_before, false);
	pair_up(pairs, costs_after, true);
	double bound = z_critical(ALPHA / MAX(1, g_hash_table_size(pairs)));

	g_autoptr(GList) all = g_hash_table_get_values(pairs);
	for (const GList *item = all; item; item = item->next) {
		const struct pair *pair = item->data;
		double share =
			(pair->after * sample_after - pair->before * sample_before) / before.cost;
		if (!((direction == GROWTH_UP ? share : fabs(share)) >= LEAST_MOVE) ||
		    g_statistic(pair, scale) < bound)
			continue;
		struct moved_function *moved = model_append(moved_function, &into->functions);
		code_place_set(&moved->place, pair->function->name, pair->function->file,
			       pair->function->line);
		moved->before = pair->before * sample_before;
		moved->after = pair->after * sample_after;
		moved->share = share;
	}
	list_sort(&into->functions, largest_move_first);
	model_truncate(moved_function, &into->functions, MOST_FUNCTIONS);
	into->baseline_scale = scale;
}
