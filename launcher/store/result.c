#include "store/result.h"

#include "base/error.h"
#include "store/journal.h"
#include "store/migration.h"
#include "store/model_json.h"

static const char SUFFIX[] = ".json";

void json_print(FILE *file, const void *json)
{
	g_autofree char *bytes = cJSON_Print(json);
	/* Keys, such as the names of regions, are the target's bytes. */
	g_autofree char *text = g_utf8_make_valid(bytes, (gssize)strlen(bytes));
	fputs(text, file);
	fputc('\n', file);
}

/* Puts each run on one line. */
static cJSON *run_as_text(const struct model_type *type, const void *run, void *run_texts)
{
	if (type != run_type())
		return NULL;
	char *text = g_hash_table_lookup(run_texts, run);
	if (!text) {
		g_autoptr(cJSON) json = model_to_json(run, run);
		g_autofree char *line = cJSON_PrintUnformatted(json);
		text = g_strconcat("\n\t\t\t\t", line, NULL);
		g_hash_table_insert(run_texts, (void *)run, text);
	}
	return cJSON_CreateRaw(text);
}

bool result_write(const struct folder *folder, const struct result *result, GHashTable *run_texts,
		  GError **error)
{
	g_autoptr(GHashTable) texts = run_texts ? g_hash_table_ref(run_texts)
						: g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(cJSON) json =
		type_to_json(result_type(), result, &(struct json_override){ run_as_text, texts });
	g_autofree char *name = g_strconcat(result->plan.file_name, SUFFIX, NULL);
	return folder_write(folder, name, json_print, json, error);
}

static bool holds_objects(const cJSON *array)
{
	const cJSON *item;
	cJSON_ArrayForEach(item, array) {
		if (!cJSON_IsObject(item))
			return false;
	}
	return array != NULL;
}

static bool check_shape(const cJSON *result, GError **error)
{
	double format = json_number(result, "format");
	if (format > RESULT_FORMAT)
		return FAIL(error, "its format is %g, which needs a newer shumai-exec", format);
	const cJSON *points = json_items(result, "bench_results");
	if (format != RESULT_FORMAT || !json_text(json_get(result, "config"), "name") ||
	    !holds_objects(points))
		return FAIL(error,
			    "it is not a result: it lacks format, config.name or bench_results");
	const cJSON *point;
	cJSON_ArrayForEach(point, points) {
		if (!holds_objects(json_items(point, "runs")))
			return FAIL(error, "it is damaged: a thread count lacks its runs");
	}
	return json_is_sound(result) || FAIL(error, "it is damaged: a value is out of range");
}

static cJSON *parse(GBytes *bytes, GError **error)
{
	size_t size;
	const char *raw = g_bytes_get_data(bytes, &size);
	g_autofree char *text = g_utf8_make_valid(raw, (gssize)size);
	const char *stop = text;
	g_autoptr(cJSON) result = cJSON_ParseWithOpts(text, &stop, true);
	if (result)
		return check_shape(result, error) ? g_steal_pointer(&result) : NULL;
	int line = 1;
	for (const char *c = text; c < stop; c++)
		line += *c == '\n';
	(void)FAIL(error, "line %d is not valid JSON", line);
	return NULL;
}

static struct result *from_json(cJSON *json)
{
	migrate_warnings(json);
	cJSON *point, *run;
	cJSON_ArrayForEach(point, json_items(json, "bench_results")) {
		cJSON_ArrayForEach(run, json_items(point, "runs"))
			migrate_run(run);
	}
	struct result *result = model_new(result);
	model_from_json(result, result, json);
	/* Version 0.1.0 counted interrupted runs among them. */
	FOR_EACH(loaded, result->points)
		loaded->failed_runs = point_failed_runs(loaded);
	return result;
}

static bool load(const struct folder *folder, const char *name, struct result_list *results,
		 GError **error)
{
	g_autoptr(GBytes) bytes = folder_read(folder, name, error);
	if (!bytes)
		return false;
	g_autoptr(cJSON) json = parse(bytes, error);
	if (!json) {
		g_prefix_error(error, "%s/%s: ", folder_path(folder), name);
		return false;
	}
	struct result *result = list_add(results, from_json(json));
	/* The file's own name decides what is written, never a name from inside it. */
	g_autofree char *stem = g_strndup(name, strlen(name) - strlen(SUFFIX));
	text_set(&result->plan.file_name, stem);
	return journal_replay(folder, result, error);
}

static int in_plan_order(const struct result *a, const struct result *b)
{
	return a->plan.index - b->plan.index;
}

void results_sort(struct result_list *results)
{
	list_sort(results, in_plan_order);
}

bool results_exist(const struct folder *folder)
{
	g_auto(GStrv) names = folder_list(folder, SUFFIX, NULL);
	return names && *names;
}

bool results_check_none(const struct folder *folder, const char *other_remedy, GError **error)
{
	static const char *const also_written[] = { "report.html", "compare.md" };
	g_auto(GStrv) names = folder_list(folder, SUFFIX, error);
	if (!names)
		return false;
	if (*names)
		return FAIL(error, "%s holds results already (%s); choose another --output%s",
			    folder_path(folder), *names, other_remedy);
	for (size_t i = 0; i < G_N_ELEMENTS(also_written); i++) {
		if (folder_has(folder, also_written[i]))
			return FAIL(error, "%s/%s may not be overwritten; choose another --output",
				    folder_path(folder), also_written[i]);
	}
	return true;
}

/* Default folders are named by their time, so the last is the newest. */
static void refuse_empty(const struct folder *folder, GError **error)
{
	const char *path = folder_path(folder);
	g_auto(GStrv) names = folder_list(folder, "", NULL);
	for (guint i = names ? g_strv_length(names) : 0; i-- > 0;) {
		g_autofree char *inner_path = g_build_filename(path, names[i], NULL);
		g_autoptr(Folder) inner = *names[i] == '.' ? NULL : folder_open(inner_path, NULL);
		if (!inner || !results_exist(inner) || folder_has(inner, "compare.json"))
			continue;
		if (g_str_has_prefix(names[i], "rank-") || g_str_has_prefix(names[i], "shard-"))
			(void)FAIL(error,
				   "%s holds no results but ranks or shards; merge them first",
				   path);
		else
			(void)FAIL(error, "%s holds no results itself; did you mean %s?", path,
				   inner_path);
		return;
	}
	(void)FAIL(error, "%s holds no results", path);
}

bool results_load(const struct folder *folder, struct result_list *results, GError **error)
{
	g_auto(GStrv) names = folder_list(folder, SUFFIX, error);
	if (!names)
		return false;
	for (char **name = names; *name; name++) {
		/* Archives made on macOS put a "._NAME" beside each file. */
		if (!g_str_has_prefix(*name, "._") && !load(folder, *name, results, error))
			return false;
	}
	if (!results->len)
		refuse_empty(folder, error);
	results_sort(results);
	return results->len > 0;
}
