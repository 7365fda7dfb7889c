#include "store/merge_inputs.h"

#include "base/error.h"
#include "store/result.h"

static const char *const kind_names[] = { "rank", "shard", "whole run" };

struct survey {
	GPtrArray *parts;
	struct stored_plan *first_plan;
	GHashTable *hashes; /* of the binaries, by path */
};

static void part_free(void *data)
{
	struct part *part = data;
	g_free(part->path);
	g_free(part);
}

static struct part *identify(const char *path, const struct stored_plan *plan)
{
	struct part *part = g_new0(struct part, 1);
	*part = (struct part){ g_strdup(path), PART_PLAIN };
	if (plan->rank >= 0)
		*part = (struct part){ part->path, PART_RANK, plan->rank, plan->rank_count };
	else if (plan->shard >= 0)
		*part = (struct part){ part->path, PART_SHARD, plan->shard, plan->shard_count };
	return part;
}

static bool check_finished(const char *path, const struct result_list *results, GError **error)
{
	static const char remedy[] = "finish it with --resume";
	int planned = results->items[0]->plan.configurations;
	if ((int)results->len < planned)
		return FAIL(error, "%s has %d of its %d configurations; %s", path,
			    (int)results->len, planned, remedy);
	FOR_EACH(result, *results) {
		const struct stored_plan *plan = &result->plan;
		FOR_EACH(count, plan->threads) {
			int threads = (int)fmin(fmax(count->value, 0), G_MAXINT);
			int runs = point_finished_runs(result_point(result, threads));
			if (runs < plan->repeat)
				return FAIL(error, "%s has %d of the %d runs of %s at -t %d; %s",
					    path, runs, plan->repeat, result_name(result), threads,
					    remedy);
		}
	}
	return true;
}

/* Shards may share no configuration, so they are also compared by what all configurations share. */
static bool check_belongs(struct survey *survey, const struct part *part,
			  const struct result_list *results, GError **error)
{
	const struct part *first = survey->parts->pdata[0];
	const struct stored_plan *plan = &results->items[0]->plan;
	if (part->kind != first->kind)
		return FAIL(error, "%s is a %s, but %s is a %s", part->path, kind_names[part->kind],
			    first->path, kind_names[first->kind]);
	if (part->count != first->count)
		return FAIL(error, "%s is one of %d %ss, but %s is one of %d", part->path,
			    part->count, kind_names[part->kind], first->path, first->count);
	if (part->kind == PART_RANK && plan->shard != survey->first_plan->shard)
		return FAIL(
			error,
			"%s and %s are ranks of different shards; merge each shard's ranks first",
			first->path, part->path);
	if (g_strcmp0(plan->config_sha256, survey->first_plan->config_sha256) != 0)
		return FAIL(error, "%s and %s ran different config files", first->path, part->path);

	FOR_EACH(result, *results) {
		const char *path = result->env.binary.path;
		const char *hash = result->env.binary.sha256;
		if (!path || !hash)
			continue;
		const char *known = g_hash_table_lookup(survey->hashes, path);
		if (known && !g_str_equal(known, hash))
			return FAIL(error,
				    "%s ran another binary than the parts before it: %s differs",
				    part->path, path);
		g_hash_table_insert(survey->hashes, g_strdup(path), g_strdup(hash));
	}
	return true;
}

static bool survey_part(struct survey *survey, const struct folder *folder, GError **error)
{
	g_auto(Results) results = { 0 };
	if (!results_load(folder, &results, error))
		return false;
	const struct stored_plan *plan = &results.items[0]->plan;
	struct part *part = identify(folder_path(folder), plan);
	g_ptr_array_add(survey->parts, part);
	if (!survey->first_plan)
		survey->first_plan = model_copy(stored_plan, plan);
	return check_belongs(survey, part, &results, error) &&
	       check_finished(part->path, &results, error);
}

static bool survey_path(struct survey *survey, const char *path, bool may_hold_ranks,
			GError **error)
{
	g_autoptr(Folder) folder = folder_open(path, error);
	g_auto(GStrv) names = folder ? folder_list(folder, "", error) : NULL;
	if (!names)
		return false;
	bool holds_ranks = false;
	for (char **name = names; may_hold_ranks && *name; name++) {
		if (!g_str_has_prefix(*name, "rank-") ||
		    !g_ascii_string_to_unsigned(*name + strlen("rank-"), 10, 0, G_MAXINT, NULL,
						NULL))
			continue;
		holds_ranks = true;
		g_autofree char *rank = g_build_filename(path, *name, NULL);
		if (!survey_path(survey, rank, false, error))
			return false;
	}
	return holds_ranks || survey_part(survey, folder, error);
}

static int by_number(const void *a, const void *b)
{
	return (*(struct part *const *)a)->number - (*(struct part *const *)b)->number;
}

static void append_gap(GString *gaps, gint64 first, gint64 end)
{
	if (first >= end)
		return;
	g_string_append_printf(gaps, "%s%" G_GINT64_FORMAT, gaps->len ? ", " : "", first);
	if (end - first > 1)
		g_string_append_printf(gaps, "-%" G_GINT64_FORMAT, end - 1);
}

static bool check_numbers(const GPtrArray *parts, GError **error)
{
	const struct part *first = parts->pdata[0];
	if (first->kind == PART_PLAIN)
		return true;
	g_autoptr(GString) gaps = g_string_new(NULL);
	gint64 next = 0;
	for (guint i = 0; i < parts->len; i++) {
		const struct part *part = parts->pdata[i];
		if (part->number < next)
			return FAIL(error, "%s %d is given twice: %s and %s",
				    kind_names[part->kind], part->number,
				    ((struct part *)parts->pdata[i - 1])->path, part->path);
		append_gap(gaps, next, part->number);
		next = (gint64)part->number + 1;
	}
	append_gap(gaps, next, first->count);
	return !gaps->len || FAIL(error, "missing: %s %s (of %" G_GINT64_FORMAT ", from 0)",
				  kind_names[first->kind], gaps->str, MAX(next, first->count));
}

GPtrArray *parts_survey(const char *const *paths, GError **error)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(part_free);
	g_autoptr(GHashTable) hashes =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct survey survey = { parts, NULL, hashes };
	bool surveyed = true;
	for (const char *const *path = paths; surveyed && *path; path++)
		surveyed = survey_path(&survey, *path, true, error);
	model_free(stored_plan, survey.first_plan);
	g_ptr_array_sort(parts, by_number);
	return surveyed && check_numbers(parts, error) ? g_steal_pointer(&parts) : NULL;
}
