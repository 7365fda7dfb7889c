#include "base/error.h"
#include "base/format.h"
#include "commands/command.h"
#include "flamegraph/functions.h"
#include "flamegraph/printable.h"
#include "flamegraph/short_name.h"
#include "report/annotation.h"
#include "report/selection.h"
#include "store/profiles.h"
#include "store/result.h"

enum {
	MOST_CHOICES = 8,
	INSTRUCTION_WIDTH = 44,
};

static const char *name, *profile_key;
static int threads;
static gboolean as_difference, trusts_source;

static const GOptionEntry options[] = {
	{ "name", 0, 0, G_OPTION_ARG_STRING, &name, "This configuration alone", "NAME" },
	{ "threads", 't', 0, G_OPTION_ARG_INT, &threads, "This thread count alone", "N" },
	{ "profile", 0, 0, G_OPTION_ARG_STRING, &profile_key, "As for export (cpu)", "KIND" },
	{ "difference", 0, 0, G_OPTION_ARG_NONE, &as_difference,
	  "The change in CPU time since the lowest thread count, for the same work" },
	{ "trust-source", 0, 0, G_OPTION_ARG_NONE, &trusts_source,
	  "Show a source file even if it is newer than the binary" },
	G_OPTION_ENTRY_NULL,
};

enum likeness {
	UNLIKE,
	HOLDS_TEXT,
	SAME_BUT_FOR_SCOPE,
	SAME,
};

static enum likeness likeness_of(const char *function, const char *typed)
{
	if (g_str_equal(function, typed))
		return SAME;
	g_autofree char *plain = plain_name(function), *scoped = g_strconcat("::", typed, NULL);
	if (g_str_equal(plain, typed) || g_str_has_suffix(plain, scoped))
		return SAME_BUT_FOR_SCOPE;
	return strstr(function, typed) ? HOLDS_TEXT : UNLIKE;
}

/* Keeps the names that are most like the typed one, the hottest first. */
static void gather_names(GPtrArray *names, enum likeness *best, const struct call_tree *tree,
			 const char *typed)
{
	g_autoptr(GArray) costs = call_tree_functions(tree);
	for (guint i = 0; i < costs->len; i++) {
		const char *function = g_array_index(costs, struct function_cost, i).name;
		enum likeness likeness = likeness_of(function, typed);
		if (likeness > *best)
			g_ptr_array_set_size(names, 0);
		*best = MAX(*best, likeness);
		if (likeness == *best && names->len < MOST_CHOICES &&
		    !g_ptr_array_find_with_equal_func(names, function, g_str_equal, NULL))
			g_ptr_array_add(names, (char *)function);
	}
}

static const char *find_function(const char *typed, const struct annotated_term *terms,
				 size_t count, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	enum likeness best = UNLIKE;
	for (size_t i = 0; i < count; i++)
		gather_names(names, &best, terms[i].tree, typed);
	if (best != UNLIKE && names->len == 1)
		return names->pdata[0];
	g_ptr_array_add(names, NULL);
	g_autofree char *choices = g_strjoinv("; ", (char **)names->pdata);
	if (best == UNLIKE)
		(void)FAIL(error, "\"%s\" has no samples; the hottest functions are: %s", typed,
			   choices);
	else
		(void)FAIL(error, "\"%s\" fits several functions, such as: %s", typed, choices);
	return NULL;
}

static struct formatted format_cost(double share)
{
	struct formatted cost;
	g_snprintf(cost.text, sizeof(cost.text), as_difference ? "%+.1f%%" : "%.1f%%", 100 * share);
	return cost;
}

static void print_rows(const GArray *rows)
{
	for (guint i = 0; i < rows->len; i++) {
		const struct annotated_row *row = &g_array_index(rows, struct annotated_row, i);
		if (row->heading)
			printf("\n%8s %8s  %s\n", "self", "total", row->heading);
		if (row->follows_gap)
			printf("%26s\n", "...");
		g_autofree char *line = g_strdup_printf(
			"%8s %8s %8s  %-*s  %s",
			row->cost.self ? format_cost(row->cost.self).text : "",
			row->is_sampled ? format_cost(row->cost.total).text : "", row->label,
			INSTRUCTION_WIDTH, row->text ?: "", row->origin ?: "");
		puts(g_strchomp(line));
	}
}

/* `whole` says what the shares are of. */
static bool print_function(const struct result_list *results, const char *typed,
			   const struct annotated_term *terms, size_t count, const char *whole,
			   GError **error)
{
	const char *function = find_function(typed, terms, count, error);
	if (!function)
		return false;
	g_autoptr(Annotator) annotator = annotator_new(results, trusts_source);
	g_autoptr(Annotation) annotation = annotation_new(annotator, function, terms, count);
	g_autofree char *shown_function = printable(function), *shown_whole = printable(whole);
	printf("%s: %s itself, %s with callees\n%s\n", shown_function,
	       format_cost(annotation->cost.self).text, format_cost(annotation->cost.total).text,
	       shown_whole);
	for (guint i = 0; i < annotation->notes->len; i++)
		printf("Warning: %s\n", (const char *)annotation->notes->pdata[i]);
	print_rows(annotation->lines);
	print_rows(annotation->instructions);
	return true;
}

static bool annotate_profile(const struct folder *folder, struct result_list *results,
			     const char *typed, GError **error)
{
	bool counted = results->items[0]->measure.kind == MEASURE_INSTRUCTIONS;
	struct profile_choice choice = { profile_key ?: counted ? "instructions" : "cpu" };
	if (!select_points(results, NULL, threads, error))
		return false;
	g_autoptr(SelectedProfile) profile = select_profile(folder, results, choice, error);
	if (!profile)
		return false;
	double total = call_tree_total(profile->tree);
	g_autofree char *samples = g_strdup_printf(" (%.0f samples)", total);
	g_autofree char *whole =
		g_strdup_printf("Shares are of the %s profile of %s%s.", choice.key, profile->title,
				profile->meaning.is_sampled ? samples : "");
	return print_function(results, typed, &(struct annotated_term){ profile->tree, 1 / total },
			      1, whole, error);
}

static bool annotate_difference(const struct folder *folder, const struct result_list *results,
				const char *typed, GError **error)
{
	const struct result *result = results->items[0];
	if (profile_key)
		return FAIL(error, "--difference is of the CPU profile, so it takes no --profile");
	if (results->len > 1)
		return FAIL(error, "--difference is of one configuration; choose it with --name");
	const struct point *baseline = result_point(result, result->scaling.baseline);
	const struct point *point = threads || !result->points.len
					    ? result_point(result, threads)
					    : result->points.items[result->points.len - 1];
	if (!point || !baseline || point == baseline || !(point->scaling.change.baseline_scale > 0))
		return FAIL(error, "--difference needs a count above the lowest of a sweep, "
				   "and a speed-up and samples at both");
	g_autoptr(CallTree) before = profile_load(folder, &baseline->profile.cpu, error);
	g_autoptr(CallTree) after =
		before ? profile_load(folder, &point->profile.cpu, error) : NULL;
	if (!after)
		return false;
	struct annotated_term terms[2];
	annotated_difference(terms, after, before, point->scaling.change.baseline_scale);
	g_autofree char *whole = g_strdup_printf(
		"Changes from %d to %d %ss for the same work, as shares of the CPU time at %d "
		"(%.0f and %.0f samples).",
		baseline->threads, point->threads, point_noun(point), baseline->threads,
		call_tree_total(before), call_tree_total(after));
	return print_function(results, typed, terms, G_N_ELEMENTS(terms), whole, error);
}

static bool annotate_folder(const char *directory, const char *typed, GError **error)
{
	g_autoptr(Folder) folder = folder_open(directory, error);
	g_auto(Results) results = { 0 };
	if (!folder || !results_load(folder, &results, error) ||
	    !select_points(&results, name, 0, error))
		return false;
	return as_difference ? annotate_difference(folder, &results, typed, error)
			     : annotate_profile(folder, &results, typed, error);
}

static int run(int argc, char **argv, GError **error)
{
	bool done = argc == 3 ? annotate_folder(argv[1], argv[2], error)
			      : FAIL(error, "annotate takes a result folder and a function");
	return done ? 0 : EXIT_OUR_ERROR;
}

static const struct command annotate = {
	.name = "annotate",
	.operands = "[OPTIONS] DIR FUNCTION",
	.summary = "Print a function's source lines and instructions, each with its share",
	.options = options,
	.run = run,
};
REGISTER_COMMAND(annotate);
