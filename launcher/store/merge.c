/* Parts are read one at a time, so memory follows the merged result and not the number of parts. */
#include "store/merge.h"

#include "analysis/derive.h"
#include "analysis/ranks.h"
#include "base/error.h"
#include "store/differential.h"
#include "store/merge_inputs.h"
#include "store/model_json.h"
#include "store/profiles.h"
#include "store/provenance.h"
#include "store/result.h"

struct merger {
	struct result_list *results;
	GHashTable *by_name;	/* the same results */
	GHashTable *sources;	/* by merged point: the first part that had it */
	GHashTable *hosts;	/* of the parts so far */
	GHashTable *in_seconds; /* the rank_summary of each rank whose result is a time */
	const struct part *first;
};

/* The part that is being read. */
struct source {
	const struct part *part;
	const struct folder *folder;
	const struct result *result;
	bool new_host;
};

static struct result *start_result(struct merger *merger, const struct source *source)
{
	struct result head = *source->result;
	head.points.len = head.parts.len = 0;
	struct result *merged = list_add(merger->results, model_copy(result, &head));
	if (source->part->kind == PART_RANK) {
		merged->plan.rank = -1;
	} else {
		merged->plan.shard = -1;
		merged->plan.shard_count = 0;
	}
	g_hash_table_insert(merger->by_name, g_strdup(result_name(merged)), merged);
	return merged;
}

static void list_part(struct result *merged, const struct source *source)
{
	struct merged_part *row = model_append(merged_part, &merged->parts);
	model_assign(notes, &row->notes, &source->result->notes);
	/* Ranks are many and alike, so each keeps only what sets it apart from the first. */
	if (source->part->kind == PART_RANK) {
		row->rank = source->part->number;
		row->env = provenance_own_facts(&source->result->env, &merged->env);
		return;
	}
	if (source->part->kind == PART_SHARD)
		row->shard = source->part->number;
	FOR_EACH(count, source->result->plan.threads)
		numbers_add(&row->threads, count->value);
	row->env = model_to_json(environment, &source->result->env);
}

static struct point *start_point(struct merger *merger, struct result *merged,
				 const struct source *source, const struct point *point)
{
	struct point *into = result_ensure_point(merged, point->threads);
	if (source->part->kind != PART_RANK) {
		model_assign(point, into, point);
		model_clear(point_profiles, &into->profile);
		if (!into->hardware)
			into->hardware = provenance_hardware(&source->result->env);
		into->usable_cpus = point_usable_cpus(source->result, point);
	}
	g_hash_table_insert(merger->sources, into, (void *)source->part);
	return into;
}

static bool add_point(struct merger *merger, struct result *merged, const struct source *source,
		      const struct point *point, GError **error)
{
	const struct part *part = source->part;
	g_autofree char *label = point_label(merged, point);
	struct point *into = result_point(merged, point->threads);
	unsigned runs = into ? into->runs.len : 0;
	const struct part *earlier = g_hash_table_lookup(merger->sources, into);
	if (into && part->kind != PART_RANK)
		return FAIL(error, "both %s and %s hold %s", earlier->path, part->path, label);
	if (part->kind == PART_RANK && part != merger->first && runs != point->runs.len)
		return FAIL(error, "%s has %u runs of %s, but %s has %u", part->path,
			    point->runs.len, label, merger->first->path, runs);
	if (!into)
		into = start_point(merger, merged, source, point);
	if (part->kind == PART_RANK)
		ranks_add(into, point, part->number, source->result->env.hostname,
			  source->new_host);
	if (part->kind == PART_RANK && source->result->measure.kind == MEASURE_SECONDS)
		g_hash_table_add(merger->in_seconds, into->ranks.items[into->ranks.len - 1]);
	return profiles_add_point(into, source->folder, point, error);
}

static bool add_result(struct merger *merger, const struct source *source, GError **error)
{
	struct result *merged = g_hash_table_lookup(merger->by_name, result_name(source->result));
	g_autofree char *mismatch = merged ? provenance_mismatch(merged, source->result) : NULL;
	if (mismatch)
		return FAIL(error, "%s of %s does not match that of the parts before it: %s",
			    result_name(merged), source->part->path, mismatch);
	if (!merged)
		merged = start_result(merger, source);
	list_part(merged, source);
	FOR_EACH(point, source->result->points) {
		if (!add_point(merger, merged, source, point, error))
			return false;
	}
	return true;
}

static bool add_part(struct merger *merger, const struct part *part, GError **error)
{
	g_autoptr(Folder) folder = folder_open(part->path, error);
	g_auto(Results) results = { 0 };
	if (!folder || !results_load(folder, &results, error))
		return false;
	bool new_host =
		g_hash_table_add(merger->hosts, g_strdup(results.items[0]->env.hostname ?: ""));
	FOR_EACH(result, results) {
		struct source source = { part, folder, result, new_host };
		if (!add_result(merger, &source, error))
			return false;
	}
	return true;
}

static bool check_whole(const struct result *result, const GPtrArray *parts, GError **error)
{
	enum part_kind kind = ((const struct part *)parts->pdata[0])->kind;
	FOR_EACH(point, result->points) {
		unsigned ranks = point->ranks.len;
		g_autofree char *label = point_label(result, point);
		if (kind == PART_RANK && ranks != parts->len)
			return FAIL(error, "only %u of the %u ranks hold %s", ranks, parts->len,
				    label);
	}
	const cJSON *count;
	cJSON_ArrayForEach(count, json_items(result->config, "threads")) {
		if (kind == PART_PLAIN && !result_point(result, count->valueint))
			return FAIL(error, "missing: %s at -t %d", result_name(result),
				    count->valueint);
	}
	return true;
}

/* The label stays only where it tells points apart. */
static void settle_hardware(const struct result *result)
{
	FOR_EACH(point, result->points) {
		if (g_strcmp0(point->hardware, result->points.items[0]->hardware) != 0)
			return;
	}
	FOR_EACH(point, result->points)
		text_set(&point->hardware, NULL);
}

/* Where other ranks count operations, the time of one that counts none would pass for a rate. */
static void drop_other_units(const struct merger *merger, const struct result *result)
{
	FOR_EACH(point, result->points) {
		FOR_EACH(rank, point->ranks) {
			if (result->measure.kind != MEASURE_SECONDS &&
			    g_hash_table_contains(merger->in_seconds, rank))
				rank->result = NAN;
		}
	}
}

/* A log is no measurement, so a missing one is no error. Each is read whole, one at a time. */
static bool copy_logs(const struct part *part, const struct folder *output,
		      const struct result *result, const struct point *point, GError **error)
{
	g_autoptr(Folder) folder = folder_open(part->path, error);
	if (!folder)
		return false;
	int number = 0;
	FOR_EACH(run, point->runs) {
		g_autofree char *path = point_log_path(result, point->threads, ++number);
		const char *old = run->log;
		g_autoptr(GBytes) log = old ? folder_read(folder, old, NULL) : NULL;
		if (log && !folder_write_bytes(output, path, log, error))
			return false;
		text_set(&run->log, log ? path : NULL);
	}
	return true;
}

static bool write_result(const struct merger *merger, struct result *result,
			 const struct folder *output, GError **error)
{
	model_truncate(number, &result->plan.threads, 0);
	g_autoptr(GArray) replaced = g_array_new(false, false, sizeof(struct replaced_path));
	FOR_EACH(point, result->points) {
		numbers_add(&result->plan.threads, point->threads ? (double)point->threads : NAN);
		if (merger->first->kind == PART_RANK)
			ranks_finish(point);
		if (!copy_logs(g_hash_table_lookup(merger->sources, point), output, result, point,
			       error) ||
		    !profiles_write(output, result, point, false, replaced, error))
			return false;
	}
	settle_hardware(result);
	result_derive(result, NULL);
	drop_other_units(merger, result);
	return differential_of_scaling(output, result, error) &&
	       result_write(output, result, NULL, error);
}

/* Parts choose their file names alone, so two configurations may have chosen the same. */
static void settle_plans(const struct merger *merger, guint part_count)
{
	g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	int index = 0;
	FOR_EACH(result, *merger->results) {
		struct stored_plan *plan = &result->plan;
		while (!g_hash_table_add(taken, g_strdup(result->plan.file_name))) {
			g_autofree char *other =
				g_strdup_printf("%s-%d", result->plan.file_name, index);
			text_set(&plan->file_name, other);
		}
		plan->index = index++;
		plan->configurations = (int)g_hash_table_size(merger->by_name);
		if (merger->first->kind == PART_RANK)
			plan->merged_ranks = (int)part_count;
	}
}

static bool merge_parts(struct merger *merger, const GPtrArray *parts, const struct folder *output,
			GError **error)
{
	for (guint i = 0; i < parts->len; i++) {
		if (!add_part(merger, parts->pdata[i], error))
			return false;
	}
	FOR_EACH(result, *merger->results) {
		if (!check_whole(result, parts, error))
			return false;
	}
	settle_plans(merger, parts->len);
	FOR_EACH(result, *merger->results) {
		if (!write_result(merger, result, output, error))
			return false;
	}
	return true;
}

bool merge_folders(const char *const *paths, const struct folder *output,
		   struct result_list *results, GError **error)
{
	g_autoptr(GPtrArray) parts = parts_survey(paths, error);
	if (!parts)
		return false;
	g_autoptr(GHashTable) by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) sources = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) in_seconds = g_hash_table_new(NULL, NULL);
	struct merger merger = { results, by_name, sources, hosts, in_seconds, parts->pdata[0] };
	return merge_parts(&merger, parts, output, error);
}
