/* Parts are read one at a time, so memory follows the merged result and not the number of parts. */
#include "store/merge.h"

#include <math.h>

#include "analysis/point.h"
#include "analysis/ranks.h"
#include "analysis/scaling.h"
#include "base/error.h"
#include "store/merge_inputs.h"
#include "store/profiles.h"
#include "store/provenance.h"
#include "store/result.h"

struct merger {
	cJSON *results;
	GHashTable *by_name;  /* the same results */
	GHashTable *profiles; /* by merged point */
	GHashTable *sources;  /* by merged point: the first part that had it */
	GHashTable *hosts;    /* of the parts so far */
	const struct part *first;
};

/* The part that is being read. */
struct source {
	const struct part *part;
	const struct folder *folder;
	const cJSON *result;
	bool new_host;
};

static cJSON *start_result(struct merger *merger, const struct source *source)
{
	cJSON *merged = cJSON_Duplicate(source->result, true);
	json_set(merged, "bench_results", cJSON_CreateArray());
	json_set(merged, "parts", cJSON_CreateArray());
	cJSON *plan = json_get(merged, "plan");
	bool ranks = source->part->kind == PART_RANK;
	json_set_number(plan, ranks ? "rank" : "shard", NAN);
	if (!ranks)
		json_set_number(plan, "shard_count", NAN);
	cJSON_AddItemToArray(merger->results, merged);
	g_hash_table_insert(merger->by_name, g_strdup(json_result_name(merged)), merged);
	return merged;
}

/* Ranks are many and alike, so each keeps only what sets it apart from the first. */
static void keep_what_differs(cJSON *row, const cJSON *merged, const cJSON *result)
{
	const cJSON *env = json_members(result, "env");
	cJSON *differing = json_object(row, "env");
	const cJSON *fact;
	cJSON_ArrayForEach(fact, env) {
		if (!json_same(env, json_get(merged, "env"), fact->string))
			json_copy(differing, env, fact->string);
	}
}

static void list_part(cJSON *merged, const struct source *source)
{
	cJSON *row = json_append(json_array(merged, "parts"));
	if (source->part->kind != PART_PLAIN)
		json_set_number(row, source->part->kind == PART_RANK ? "rank" : "shard",
				source->part->number);
	if (source->part->kind == PART_RANK) {
		keep_what_differs(row, merged, source->result);
	} else {
		json_copy(row, json_get(source->result, "plan"), "threads");
		json_copy(row, source->result, "env");
	}
	json_copy(row, source->result, "load_results");
	json_copy(row, source->result, "cleanup_results");
}

static cJSON *start_point(struct merger *merger, cJSON *merged, const struct source *source,
			  const cJSON *point)
{
	cJSON *into;
	if (source->part->kind == PART_RANK) {
		into = point_new(point_threads(point));
	} else {
		const cJSON *env = json_get(source->result, "env");
		g_autofree char *hardware = provenance_hardware(env);
		into = cJSON_Duplicate(point, true);
		if (!json_text(into, "hardware"))
			json_set_text(into, "hardware", hardware);
		json_set_number(into, "usable_cpus", json_point_usable_cpus(source->result, point));
	}
	json_result_add_point(merged, into);
	g_hash_table_insert(merger->profiles, into, profile_set_new());
	g_hash_table_insert(merger->sources, into, (void *)source->part);
	return into;
}

static bool add_point(struct merger *merger, cJSON *merged, const struct source *source,
		      const cJSON *point, GError **error)
{
	const struct part *part = source->part;
	g_autofree char *label = json_point_label(merged, point);
	cJSON *into = json_result_point(merged, point_threads(point));
	const struct part *earlier = g_hash_table_lookup(merger->sources, into);
	if (into && part->kind != PART_RANK)
		return FAIL(error, "both %s and %s hold %s", earlier->path, part->path, label);
	if (part->kind == PART_RANK && part != merger->first &&
	    point_run_count(into) != point_run_count(point))
		return FAIL(error, "%s has %d runs of %s, but %s has %d", part->path,
			    point_run_count(point), label, merger->first->path,
			    point_run_count(into));
	if (!into)
		into = start_point(merger, merged, source, point);
	if (part->kind == PART_RANK)
		ranks_add(into, point, part->number,
			  json_text(json_get(source->result, "env"), "hostname"), source->new_host);
	return profile_set_add_stored(g_hash_table_lookup(merger->profiles, into), source->folder,
				      point, error);
}

static bool add_result(struct merger *merger, const struct source *source, GError **error)
{
	cJSON *merged = g_hash_table_lookup(merger->by_name, json_result_name(source->result));
	g_autofree char *mismatch = merged ? provenance_mismatch(merged, source->result) : NULL;
	if (mismatch)
		return FAIL(error, "%s of %s does not match that of the parts before it: %s",
			    json_result_name(merged), source->part->path, mismatch);
	if (!merged)
		merged = start_result(merger, source);
	list_part(merged, source);
	const cJSON *point;
	cJSON_ArrayForEach(point, json_items(source->result, "bench_results")) {
		if (!add_point(merger, merged, source, point, error))
			return false;
	}
	return true;
}

static bool add_part(struct merger *merger, const struct part *part, GError **error)
{
	g_autoptr(Folder) folder = folder_open(part->path, error);
	g_autoptr(cJSON) results = folder ? results_load(folder, error) : NULL;
	if (!results)
		return false;
	const char *host = json_text(json_get(results->child, "env"), "hostname");
	struct source source = { part, folder,
				 .new_host = g_hash_table_add(merger->hosts,
							      g_strdup(host ? host : "")) };
	cJSON_ArrayForEach(source.result, results) {
		if (!add_result(merger, &source, error))
			return false;
	}
	return true;
}

static bool check_whole(const cJSON *result, const GPtrArray *parts, GError **error)
{
	enum part_kind kind = ((const struct part *)parts->pdata[0])->kind;
	const cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
		int ranks = cJSON_GetArraySize(json_items(point, "ranks"));
		g_autofree char *label = json_point_label(result, point);
		if (kind == PART_RANK && ranks != (int)parts->len)
			return FAIL(error, "only %d of the %u ranks hold %s", ranks, parts->len,
				    label);
	}
	const cJSON *count;
	cJSON_ArrayForEach(count, json_items(json_get(result, "config"), "threads")) {
		if (kind == PART_PLAIN && !json_result_point(result, count->valueint))
			return FAIL(error, "missing: %s at -t %d", json_result_name(result),
				    count->valueint);
	}
	return true;
}

/* The label stays only where it tells points apart. */
static void settle_hardware(const cJSON *result)
{
	const cJSON *points = json_items(result, "bench_results");
	cJSON *point;
	cJSON_ArrayForEach(point, points) {
		if (!json_same(point, points->child, "hardware"))
			return;
	}
	cJSON_ArrayForEach(point, points)
		cJSON_DeleteItemFromObjectCaseSensitive(point, "hardware");
}

/* A log is no measurement: one that is gone is not missed. Each is read whole, one at a time. */
static bool copy_logs(const struct part *part, const struct folder *output, const cJSON *result,
		      const cJSON *point, GError **error)
{
	g_autoptr(Folder) folder = folder_open(part->path, error);
	if (!folder)
		return false;
	int number = 0;
	cJSON *run;
	cJSON_ArrayForEach(run, json_items(point, "runs")) {
		g_autofree char *path = point_log_path(result, point_threads(point), ++number);
		const char *old = json_text(run, "log");
		g_autoptr(GBytes) log = old ? folder_read(folder, old, NULL) : NULL;
		if (log && !folder_write_bytes(output, path, log, error))
			return false;
		json_set_text(run, "log", log ? path : NULL);
	}
	return true;
}

static bool write_result(const struct merger *merger, cJSON *result, const struct folder *output,
			 GError **error)
{
	cJSON *threads = cJSON_CreateArray();
	json_set(json_get(result, "plan"), "threads", threads);
	cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
		int count = point_threads(point);
		cJSON_AddItemToArray(threads,
				     count ? cJSON_CreateNumber(count) : cJSON_CreateNull());
		if (merger->first->kind == PART_RANK)
			ranks_finish(point);
		if (!copy_logs(g_hash_table_lookup(merger->sources, point), output, result, point,
			       error) ||
		    !profile_set_write(g_hash_table_lookup(merger->profiles, point), output, result,
				       point, false, error))
			return false;
	}
	settle_hardware(result);
	result_derive(result, NULL);
	return scaling_explain(output, result, error) && result_write(output, result, NULL, error);
}

/* Parts choose their file names alone, so two configurations may have chosen the same. */
static void settle_plans(const struct merger *merger, guint part_count)
{
	g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	int index = 0;
	cJSON *result;
	cJSON_ArrayForEach(result, merger->results) {
		cJSON *plan = json_get(result, "plan");
		while (!g_hash_table_add(taken, g_strdup(json_result_file_name(result)))) {
			g_autofree char *other =
				g_strdup_printf("%s-%d", json_result_file_name(result), index);
			json_set_text(plan, "file_name", other);
		}
		json_set_number(plan, "index", index++);
		json_set_number(plan, "configurations", g_hash_table_size(merger->by_name));
		if (merger->first->kind == PART_RANK)
			json_set_number(plan, "merged_ranks", part_count);
	}
}

static bool merge_parts(struct merger *merger, const GPtrArray *parts, const struct folder *output,
			GError **error)
{
	for (guint i = 0; i < parts->len; i++) {
		if (!add_part(merger, parts->pdata[i], error))
			return false;
	}
	cJSON *result;
	cJSON_ArrayForEach(result, merger->results) {
		if (!check_whole(result, parts, error))
			return false;
	}
	settle_plans(merger, parts->len);
	cJSON_ArrayForEach(result, merger->results) {
		if (!write_result(merger, result, output, error))
			return false;
	}
	return true;
}

cJSON *merge_folders(const char *const *paths, const struct folder *output, GError **error)
{
	g_autoptr(GPtrArray) parts = parts_survey(paths, error);
	if (!parts)
		return NULL;
	g_autoptr(cJSON) results = cJSON_CreateArray();
	g_autoptr(GHashTable) by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) profiles =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)profile_set_free);
	g_autoptr(GHashTable) sources = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct merger merger = { results, by_name, profiles, sources, hosts, parts->pdata[0] };
	return merge_parts(&merger, parts, output, error) ? g_steal_pointer(&results) : NULL;
}
