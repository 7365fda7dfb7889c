#include "analysis/growth.h"

#include "analysis/distributions.h"
#include "flamegraph/own_code.h"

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

const char *function_main_call(const struct function_cost *function)
{
	return function->in_call > function->self / 2 ? function->call : NULL;
}

/* By name; a function of the kernel and one of the program that share theirs count as one. */
static void pair_up(GArray *pairs, GHashTable *places, const struct call_tree *tree, bool after)
{
	g_autoptr(GArray) costs = call_tree_own_functions(tree);
	for (guint i = 0; i < costs->len; i++) {
		const struct function_cost *cost = &g_array_index(costs, struct function_cost, i);
		if (!(cost->self > 0))
			break;
		guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, cost->name));
		if (!place) {
			place = g_array_set_size(pairs, pairs->len + 1)->len;
			g_hash_table_insert(places, (void *)cost->name, GUINT_TO_POINTER(place));
		}
		struct function_pair *pair = &g_array_index(pairs, struct function_pair, place - 1);
		if (cost->self > pair->function.self)
			pair->function = *cost;
		*(after ? &pair->after : &pair->before) += cost->self;
	}
}

GArray *growth_pair_functions(const struct call_tree *before, const struct call_tree *after)
{
	GArray *pairs = g_array_new(false, true, sizeof(struct function_pair));
	g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
	pair_up(pairs, places, before, false);
	pair_up(pairs, places, after, true);
	return pairs;
}

/*
 * The likelihood-ratio statistic for two Poisson counts whose rates would stand as 1 to `scale` had
 * nothing changed. Unlike a z-score it holds for the few samples of a function that is new.
 */
static double g_statistic(const struct function_pair *pair, double scale)
{
	double expected_before = (pair->before + pair->after) / (1 + scale);
	double half = 0;
	if (pair->before > 0)
		half += pair->before * log(pair->before / expected_before);
	if (pair->after > 0)
		half += pair->after * log(pair->after / (expected_before * scale));
	return sqrt(2 * fmax(half, 0));
}

/*
 * The variance of a function's change, over that of two Poisson counts. The totals were timed, so
 * sampling only has to divide them: a function that has all samples is as certain as the timing.
 */
static double variance_factor(const struct function_pair *pair, double samples, double error)
{
	if (!(error > 0))
		return 1;
	double own = pair->before + pair->after;
	return fmax(1 - own / samples, 0) + error * error * own / 4;
}

/* A function with half of the samples is the hardest case, and is then listed 19 times in 20. */
double growth_samples_needed(double change)
{
	const double deviations = 5;
	return fabs(change) >= LEAST_MOVE ? deviations * deviations / (2 * change * change) : 0;
}

static int largest_move_first(const struct moved_function *a, const struct moved_function *b)
{
	double difference = fabs(b->share) - fabs(a->share);
	if (difference != 0)
		return difference > 0 ? 1 : -1;
	return strcmp(a->place.name, b->place.name);
}

void growth_add(struct moved_function_list *list, const struct function_cost *function,
		double before, double after, double whole)
{
	double share = (after - before) / whole;
	if (!(fabs(share) >= LEAST_MOVE))
		return;
	struct moved_function *moved = model_append(moved_function, list);
	code_place_set(&moved->place, function->name, function->file, function->line);
	text_set(&moved->call, function_main_call(function));
	moved->before = before;
	moved->after = after;
	moved->share = share;
}

void growth_rank(struct moved_function_list *list)
{
	list_sort(list, largest_move_first);
	model_truncate(moved_function, list, MOST_FUNCTIONS);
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

	g_autoptr(GArray) pairs = growth_pair_functions(before.tree, after.tree);
	double bound = z_critical(ALPHA / MAX(1, pairs->len));
	double samples = call_tree_total(before.tree) + call_tree_total(after.tree);
	for (guint i = 0; i < pairs->len; i++) {
		const struct function_pair *pair = &g_array_index(pairs, struct function_pair, i);
		double was = pair->before * sample_before, is = pair->after * sample_after;
		if ((direction == GROWTH_EITHER_WAY || is > was) &&
		    g_statistic(pair, scale) >=
			    bound * sqrt(variance_factor(pair, samples, after.error)))
			growth_add(&into->functions, &pair->function, was, is, before.cost);
	}
	growth_rank(&into->functions);
	into->baseline_scale = scale;
}
