#include "report/profile_part.h"

#include "base/error.h"
#include "base/format.h"
#include "base/pattern.h"
#include "flamegraph/pools.h"
#include "flamegraph/printable.h"
#include "flamegraph/subset.h"

enum {
	MOST_NAMES = 20
};

struct name_patterns {
	Pattern *thread, *process; /* or NULL */
};

static bool drops_weights(const struct part_options *options)
{
	return options->from || options->to || options->thread || options->process;
}

bool part_is_asked_for(const struct part_options *options)
{
	return drops_weights(options) || options->by;
}

static bool parse_seconds(const char *option, const char *text, double *seconds, GError **error)
{
	if (!text)
		return true;
	char *end;
	*seconds = g_ascii_strtod(text, &end);
	return (end != text && *seconds >= 0 && (!*end || g_str_equal(end, "s"))) ||
	       FAIL(error, "%s takes seconds from the window's first opening, such as 1.5", option);
}

static bool parse_subset(const struct part_options *options, struct subset *subset, GError **error)
{
	if (!parse_seconds("--from", options->from, &subset->from, error) ||
	    !parse_seconds("--to", options->to, &subset->to, error))
		return false;
	if (subset->to <= subset->from)
		return FAIL(error, "--to must be later than --from, which is %g s", subset->from);
	if (!options->by)
		return true;
	subset->root = g_str_equal(options->by, "thread")    ? ROOT_THREAD
		       : g_str_equal(options->by, "process") ? ROOT_PROCESS
							     : ROOT_UNCHANGED;
	return subset->root || FAIL(error, "--by must be thread or process");
}

static bool compile(const char *option, const char *source, Pattern **pattern, GError **error)
{
	if (!source || (*pattern = pattern_compile(source, error)))
		return true;
	g_prefix_error(error, "%s: ", option);
	return false;
}

static bool names_match(const struct profile_thread *thread, void *data)
{
	const struct name_patterns *patterns = data;
	return (!patterns->thread || pattern_search(patterns->thread, thread->name, -1)) &&
	       (!patterns->process || pattern_search(patterns->process, thread->process_name, -1));
}

static bool explain_empty_part(const struct weights *weights, GError **error)
{
	g_autofree struct pool_name *pools = weights_pool_names(weights);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	for (uint32_t i = 1; i <= weights->threads.count && names->len < MOST_NAMES; i++) {
		g_autofree char *name = g_strdup_printf("%s (%s)", pools[i].text,
							weights_thread(weights, i)->process_name);
		g_autofree char *shown = printable(name);
		if (!g_ptr_array_find_with_equal_func(names, shown, g_str_equal, NULL))
			g_ptr_array_add(names, g_steal_pointer(&shown));
	}
	if (names->len == MOST_NAMES)
		g_ptr_array_add(names, g_strdup("..."));
	g_ptr_array_add(names, NULL);
	g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
	return FAIL(error,
		    "that part has no stacks; the profile ends at %g s, and its threads (and "
		    "processes) are: %s",
		    (weights->last_slice + 1) * weights_slice_seconds(weights), list);
}

static bool replace_tree(struct selected_profile *profile, const struct subset *subset,
			 GError **error)
{
	const struct weights *weights = call_tree_weights(profile->tree);
	if (!weights->threads.count)
		return FAIL(error, "this profile has no threads or times; the cpu, wait, idle, "
				   "region, heap and heap_calls profiles have them, unless they "
				   "are empty or an earlier version recorded them");
	g_autoptr(CallTree) part = call_tree_subset(profile->tree, subset);
	if (!(call_tree_total(part) > 0))
		return explain_empty_part(weights, error);
	double unplaced = call_tree_unplaced_total(profile->tree) / call_tree_total(profile->tree);
	if (unplaced >= 0.001 && !subset->with_unplaced)
		fprintf(stderr,
			"shumai-exec: %s of the whole profile has no thread or time, as [kernel] "
			"and "
			"[not sampled] have none; this part and its shares leave that out\n",
			format_share(unplaced).text);
	call_tree_free(profile->tree);
	profile->tree = g_steal_pointer(&part);
	return true;
}

bool profile_keep_part(struct selected_profile *profile, const struct part_options *options,
		       GError **error)
{
	if (!part_is_asked_for(options))
		return true;
	g_autoptr(Pattern) thread = NULL;
	g_autoptr(Pattern) process = NULL;
	if (!compile("--thread", options->thread, &thread, error) ||
	    !compile("--process", options->process, &process, error))
		return false;
	struct subset subset = { .to = INFINITY,
				 .keeps = names_match,
				 .data = &(struct name_patterns){ thread, process },
				 .with_unplaced = !drops_weights(options) };
	/* How long the runs' windows were open within a range is not known. */
	if (options->from || options->to)
		profile->meaning.seconds = 0;
	return parse_subset(options, &subset, error) && replace_tree(profile, &subset, error);
}
