#include "report/selection.h"

#include "base/error.h"
#include "store/profiles.h"

enum {
	MOST_CHOICES = 20
};

/* Adds to the valid choices that an error message lists. Takes the text. */
static void offer(GPtrArray *choices, char *choice)
{
	if (choices->len >= MOST_CHOICES ||
	    g_ptr_array_find_with_equal_func(choices, choice, g_str_equal, NULL))
		g_free(choice);
	else
		g_ptr_array_add(choices, choice);
}

static char *join_choices(const GPtrArray *choices)
{
	GString *text = g_string_new(choices->len ? NULL : "none");
	for (guint i = 0; i < choices->len; i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "", (char *)choices->pdata[i]);
	return g_string_free(g_string_append(text, choices->len < MOST_CHOICES ? "" : ", ..."),
			     FALSE);
}

static bool select_name(struct result_list *results, const char *name, GError **error)
{
	g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func(g_free);
	unsigned kept = 0;
	FOR_EACH(result, *results) {
		offer(choices, g_strdup(result_name(result)));
		if (g_str_equal(result_name(result), name))
			results->items[kept++] = result;
		else
			result_free(result);
	}
	results->len = kept;
	g_autofree char *names = join_choices(choices);
	return kept ||
	       FAIL(error, "no configuration is named \"%s\"; the folder has: %s", name, names);
}

static bool select_threads(struct result_list *results, int threads, GError **error)
{
	g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func(g_free);
	bool any = false;
	const char *noun = "thread";
	FOR_EACH(result, *results) {
		unsigned kept = 0;
		FOR_EACH(point, result->points) {
			noun = point_noun(point);
			if (point->threads)
				offer(choices, g_strdup_printf("%d", point->threads));
			if (point->threads == threads)
				result->points.items[kept++] = point;
			else
				point_free(point);
		}
		result->points.len = kept;
		any |= kept > 0;
	}
	g_autofree char *counts = join_choices(choices);
	return any || FAIL(error, "no result has %d %ss; the %s counts are: %s", threads, noun,
			   noun, counts);
}

bool select_points(struct result_list *results, const char *name, int threads, GError **error)
{
	return (!name || select_name(results, name, error)) &&
	       (!threads || select_threads(results, threads, error));
}

static bool is_region(const struct listed_profile *listed)
{
	return g_str_equal(listed->key, "region");
}

static bool is_chosen(const struct listed_profile *listed, struct profile_choice choice)
{
	return g_str_equal(listed->key, choice.key) &&
	       (!is_region(listed) || g_strcmp0(listed->profile->name, choice.region) == 0);
}

static bool add_profile(struct selected_profile *sum, const struct folder *folder,
			const struct point *point, const struct listed_profile *listed,
			GError **error)
{
	if (sum->tree && (sum->meaning.per_weight != listed->meaning.per_weight ||
			  !g_str_equal(sum->meaning.quantity, listed->meaning.quantity)))
		return FAIL(error, "the profiles were sampled differently, and cannot be added up; "
				   "choose one with --name");
	g_autoptr(CallTree) tree = profile_load(folder, listed->profile, error);
	if (!tree)
		return false;
	if (sum->tree) {
		call_tree_merge(sum->tree, tree);
	} else {
		sum->tree = g_steal_pointer(&tree);
		sum->meaning = listed->meaning;
	}
	bool any_profiled = point_was_profiled(point);
	FOR_EACH(run, point->runs)
		sum->meaning.seconds += run->profiled == any_profiled && !run->origins
						? fmax(0, run->metrics.window.seconds)
						: 0;
	sum->point_count++;
	return true;
}

static bool add_point(struct selected_profile *sum, const struct folder *folder,
		      const struct point *point, struct profile_choice choice, GPtrArray *others,
		      GError **error)
{
	g_autoptr(GArray) list = profile_list(point);
	for (guint i = 0; i < list->len; i++) {
		const struct listed_profile *listed =
			&g_array_index(list, struct listed_profile, i);
		if (is_chosen(listed, choice))
			return add_profile(sum, folder, point, listed, error);
		offer(others, is_region(listed)
				      ? g_strdup_printf("--region %s", listed->profile->name)
				      : g_strdup_printf("--profile %s", listed->key));
	}
	return true;
}

struct selected_profile *select_profile(const struct folder *folder,
					const struct result_list *results,
					struct profile_choice choice, GError **error)
{
	g_autoptr(SelectedProfile) sum = g_new0(struct selected_profile, 1);
	g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH(result, *results) {
		FOR_EACH(point, result->points) {
			if (!add_point(sum, folder, point, choice, others, error))
				return NULL;
			if (sum->tree && !sum->title)
				sum->title = point_label(result, point);
		}
	}
	if (!sum->tree) {
		g_autofree char *choices = join_choices(others);
		(void)FAIL(error, "there is no \"%s\" profile; the results have: %s",
			   choice.region ?: choice.key, choices);
		return NULL;
	}
	if (sum->point_count > 1) {
		g_autofree char *first = sum->title;
		sum->title = g_strdup_printf("%s, and %d more", first, sum->point_count - 1);
	}
	sum->meaning.title = sum->title;
	return g_steal_pointer(&sum);
}

void selected_profile_free(struct selected_profile *profile)
{
	call_tree_free(profile->tree);
	g_free(profile->title);
	g_free(profile);
}
