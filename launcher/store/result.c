#include "store/result.h"

#include "analysis/measure.h"
#include "analysis/point.h"
#include "analysis/speedup.h"
#include "analysis/warnings.h"
#include "base/error.h"
#include "store/journal.h"

static const char SUFFIX[] = ".json";

const char *json_result_name(const cJSON *result)
{
	return json_text(json_get(result, "config"), "name");
}

const char *json_result_file_name(const cJSON *result)
{
	return json_text(json_get(result, "plan"), "file_name");
}

cJSON *json_result_point(const cJSON *result, int threads)
{
	cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
		if (point_threads(point) == threads)
			return point;
	}
	return NULL;
}

static int by_threads(const cJSON *a, const cJSON *b)
{
	return point_threads(a) - point_threads(b);
}

void json_result_add_point(cJSON *result, cJSON *point)
{
	json_insert(json_array(result, "bench_results"), point, by_threads);
}

cJSON *json_result_add_run(cJSON *result, int threads, cJSON *run)
{
	cJSON *point = json_result_point(result, threads);
	if (!point) {
		point = point_new(threads);
		json_result_add_point(result, point);
	}
	cJSON_AddItemToArray(json_array(point, "runs"), run);
	return point;
}

void result_derive(cJSON *result, const cJSON *changed)
{
	enum measure_kind before = measure_of(result);
	measure_derive(result);
	cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
		if (!changed || point == changed || measure_of(result) != before)
			point_derive(result, point);
	}
	speedup_derive(result);
	warnings_derive(result);
}

void json_print(FILE *file, const void *json)
{
	g_autofree char *bytes = cJSON_Print(json);
	/* Keys, such as the names of regions, are the target's bytes. */
	g_autofree char *text = g_utf8_make_valid(bytes, (gssize)strlen(bytes));
	fputs(text, file);
	fputc('\n', file);
}

static cJSON *run_as_text(const cJSON *run, GHashTable *run_texts)
{
	char *text = g_hash_table_lookup(run_texts, run);
	if (!text) {
		g_autofree char *line = cJSON_PrintUnformatted(run);
		text = g_strconcat("\n\t\t\t\t", line, NULL);
		g_hash_table_insert(run_texts, (void *)run, text);
	}
	return cJSON_CreateRaw(text);
}

/* An object that borrows the members of another; the one under `key` is a new, empty array. */
static cJSON *borrow_but(const cJSON *object, const char *key)
{
	cJSON *borrower = cJSON_CreateObject();
	cJSON *member;
	cJSON_ArrayForEach(member, object) {
		if (g_str_equal(member->string, key))
			json_array(borrower, key);
		else
			cJSON_AddItemReferenceToObject(borrower, member->string, member);
	}
	return borrower;
}

bool result_write(const struct folder *folder, const cJSON *result, GHashTable *run_texts,
		  GError **error)
{
	g_autoptr(GHashTable) texts = run_texts ? g_hash_table_ref(run_texts)
						: g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(cJSON) printed = borrow_but(result, "bench_results");
	const cJSON *point;
	cJSON_ArrayForEach(point, json_items(result, "bench_results")) {
		cJSON *borrower = borrow_but(point, "runs");
		cJSON_AddItemToArray(json_array(printed, "bench_results"), borrower);
		cJSON *runs = json_array(borrower, "runs");
		const cJSON *run;
		cJSON_ArrayForEach(run, json_items(point, "runs"))
			cJSON_AddItemToArray(runs, run_as_text(run, texts));
	}
	g_autofree char *name = g_strconcat(json_result_file_name(result), SUFFIX, NULL);
	return folder_write(folder, name, json_print, printed, error);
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
	if (format != RESULT_FORMAT || !json_result_name(result) || !holds_objects(points))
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

static cJSON *load(const struct folder *folder, const char *name, GError **error)
{
	g_autoptr(GBytes) bytes = folder_read(folder, name, error);
	if (!bytes)
		return NULL;
	g_autoptr(cJSON) result = parse(bytes, error);
	if (!result) {
		g_prefix_error(error, "%s/%s: ", folder_path(folder), name);
		return NULL;
	}
	/* The file's own name decides what is written, never a name from inside it. */
	g_autofree char *stem = g_strndup(name, strlen(name) - strlen(SUFFIX));
	json_set_text(json_object(result, "plan"), "file_name", stem);
	return journal_replay(folder, result, error) ? g_steal_pointer(&result) : NULL;
}

static int in_plan_order(const cJSON *a, const cJSON *b)
{
	return json_count(json_get(a, "plan"), "index") - json_count(json_get(b, "plan"), "index");
}

void results_insert(cJSON *results, cJSON *result)
{
	json_insert(results, result, in_plan_order);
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

cJSON *results_load(const struct folder *folder, GError **error)
{
	g_auto(GStrv) names = folder_list(folder, SUFFIX, error);
	if (!names)
		return NULL;
	g_autoptr(cJSON) results = cJSON_CreateArray();
	for (char **name = names; *name; name++) {
		/* Archives made on macOS put a "._NAME" beside each file. */
		if (g_str_has_prefix(*name, "._"))
			continue;
		cJSON *result = load(folder, *name, error);
		if (!result)
			return NULL;
		cJSON_AddItemToArray(results, result);
	}
	if (!results->child) {
		refuse_empty(folder, error);
		return NULL;
	}
	json_sort(results, in_plan_order);
	return g_steal_pointer(&results);
}
