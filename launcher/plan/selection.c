#include "plan/selection.h"

#include "base/error.h"
#include "base/pattern.h"
#include "plan/cluster.h"
#include "plan/configuration.h"
#include "plan/options.h"

enum {
	NAMES_SHOWN = 8
};

static struct configuration *configuration_at(const struct plan *plan, size_t index)
{
	return plan->configurations->pdata[index];
}

/* A point is one thread count of one configuration. */
static size_t count_points(const struct plan *plan)
{
	size_t points = 0;
	for (size_t i = 0; i < plan->configurations->len; i++)
		points += configuration_at(plan, i)->thread_counts->len;
	return points;
}

static void drop_those_without_points(struct plan *plan)
{
	for (size_t i = plan->configurations->len; i-- > 0;)
		if (!configuration_at(plan, i)->thread_counts->len)
			g_ptr_array_remove_index(plan->configurations, i);
}

static char *some_names(const struct plan *plan)
{
	GString *names = g_string_new(NULL);
	for (size_t i = 0; i < MIN(plan->configurations->len, NAMES_SHOWN); i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "",
				       configuration_at(plan, i)->name);
	if (plan->configurations->len > NAMES_SHOWN)
		g_string_append_printf(names, " and %u more",
				       plan->configurations->len - NAMES_SHOWN);
	return g_string_free(names, false);
}

static bool select_names(struct plan *plan, const char *filter, GError **error)
{
	g_autoptr(Pattern) pattern = pattern_compile(filter, error);
	if (!pattern) {
		g_prefix_error(error, "SHUMAI_FILTER: ");
		return false;
	}
	for (size_t i = 0; i < plan->configurations->len; i++)
		if (!pattern_search(pattern, configuration_at(plan, i)->name, -1))
			g_array_set_size(configuration_at(plan, i)->thread_counts, 0);
	if (!count_points(plan)) {
		g_autofree char *names = some_names(plan);
		return FAIL(error, "SHUMAI_FILTER: \"%s\" matches no configuration; there are %s",
			    filter, names);
	}
	drop_those_without_points(plan);
	return true;
}

static bool select_thread_count(struct plan *plan, const char *text, GError **error)
{
	g_autofree char *word = g_strstrip(g_strdup(text));
	gint64 wanted;
	if (!g_ascii_string_to_signed(word, 10, 1, MAX_THREADS, &wanted, NULL))
		return FAIL(error,
			    "SHUMAI_THREAD: \"%s\" is not a thread count; give one, or unset it",
			    text);
	for (size_t i = 0; i < plan->configurations->len; i++) {
		GArray *counts = configuration_at(plan, i)->thread_counts;
		for (size_t j = counts->len; j-- > 0;)
			if (g_array_index(counts, int, j) != wanted)
				g_array_remove_index(counts, j);
	}
	if (!count_points(plan))
		return FAIL(error,
			    "SHUMAI_THREAD: %s is not among the counts of the sweep; "
			    "add it to \"threads\" or \"clients\", or unset the variable",
			    word);
	drop_those_without_points(plan);
	return true;
}

/*
 * Shards are consecutive stretches of points: that keeps the thread counts of a configuration,
 * which are compared with each other, on one machine as far as it can be done.
 */
static bool select_shard(struct plan *plan, GError **error)
{
	size_t points = count_points(plan), point = 0;
	if ((size_t)plan->shard >= points)
		return FAIL(
			error,
			"shard %d/%d has nothing to run; this sweep splits into %zu shards at most",
			plan->shard, plan->shard_count, points);
	plan->shard_count = (int)MIN((size_t)plan->shard_count, points);
	for (size_t i = 0; i < plan->configurations->len; i++) {
		GArray *counts = configuration_at(plan, i)->thread_counts;
		for (size_t j = 0; j < counts->len;)
			if (point++ * plan->shard_count / points == (size_t)plan->shard)
				j++;
			else
				g_array_remove_index(counts, j);
	}
	drop_those_without_points(plan);
	return true;
}

bool selection_apply(struct plan *plan, GError **error)
{
	const char *filter = g_getenv("SHUMAI_FILTER"), *thread = g_getenv("SHUMAI_THREAD");
	if ((filter && *filter && !select_names(plan, filter, error)) ||
	    (thread && *thread && !select_thread_count(plan, thread, error)))
		return false;
	/* A plan of one point cannot be split, so it ignores the index of a Slurm array task. */
	if (plan->shard < 0 && count_points(plan) > 1 && !cluster_find_shard(plan, error))
		return false;
	return plan->shard < 0 || select_shard(plan, error);
}
