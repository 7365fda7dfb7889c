#include "results/result.h"

#include <math.h>

#include "plan/error.h"
#include "results/measure.h"
#include "results/point.h"
#include "results/speedup.h"
#include "results/warnings.h"

static const char SUFFIX[] = ".json";

const char *result_name(const cJSON *result)
{
	return record_text(record_get(result, "config"), "name");
}

const char *result_file_name(const cJSON *result)
{
	return record_text(record_get(result, "plan"), "file_name");
}

cJSON *results_find(const cJSON *results, const char *name)
{
	cJSON *result;
	cJSON_ArrayForEach(result, results) {
		if (g_strcmp0(result_name(result), name) == 0)
			return result;
	}
	return NULL;
}

cJSON *result_point(const cJSON *result, int threads)
{
	cJSON *point;
	cJSON_ArrayForEach(point, record_items(result, "bench_results")) {
		if (point_threads(point) == threads)
			return point;
	}
	return NULL;
}

static int by_threads(const cJSON *a, const cJSON *b)
{
	return point_threads(a) - point_threads(b);
}

void result_add_point(cJSON *result, cJSON *point)
{
	cJSON_AddItemToArray(record_array(result, "bench_results"), point);
	record_sort(record_array(result, "bench_results"), by_threads);
}

cJSON *result_add_run(cJSON *result, int threads, cJSON *run)
{
	cJSON *point = result_point(result, threads);
	if (!point) {
		point = point_new(threads);
		result_add_point(result, point);
	}
	cJSON_AddItemToArray(record_array(point, "runs"), run);
	return point;
}

void result_derive(cJSON *result, const cJSON *changed)
{
	enum measure before = measure_of(result);
	measure_derive(result);
	cJSON *point;
	cJSON_ArrayForEach(point, record_items(result, "bench_results")) {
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
			record_array(borrower, key);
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
	cJSON_ArrayForEach(point, record_items(result, "bench_results")) {
		cJSON *borrower = borrow_but(point, "runs");
		cJSON_AddItemToArray(record_array(printed, "bench_results"), borrower);
		cJSON *runs = record_array(borrower, "runs");
		const cJSON *run;
		cJSON_ArrayForEach(run, record_items(point, "runs"))
			cJSON_AddItemToArray(runs, run_as_text(run, texts));
	}
	g_autofree char *name = g_strconcat(result_file_name(result), SUFFIX, NULL);
	return folder_write(folder, name, json_print, printed, error);
}

/* No result nests nearly so deep, and the limit bounds every recursive walk of one. */
static bool is_sound(const cJSON *value, int depth)
{
	if (depth > 64 || (cJSON_IsNumber(value) && !isfinite(value->valuedouble)))
		return false;
	const cJSON *child;
	cJSON_ArrayForEach(child, value) {
		if (!is_sound(child, depth + 1))
			return false;
	}
	return true;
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
	double format = record_number(result, "format");
	if (format > RESULT_FORMAT)
		return FAIL(error, "its format is %g, which needs a newer shumai-exec", format);
	const cJSON *points = record_items(result, "bench_results");
	if (format != RESULT_FORMAT || !result_name(result) || !holds_objects(points))
		return FAIL(error,
			    "it is not a result: it lacks format, config.name or bench_results");
	const cJSON *point;
	cJSON_ArrayForEach(point, points) {
		if (!holds_objects(record_items(point, "runs")))
			return FAIL(error, "it is damaged: a thread count lacks its runs");
	}
	return is_sound(result, 0) || FAIL(error, "it is damaged: a value is out of range");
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
	cJSON *result = parse(bytes, error);
	if (!result) {
		g_prefix_error(error, "%s/%s: ", folder_path(folder), name);
		return NULL;
	}
	/* The file's own name decides what is written, never a name from inside it. */
	g_autofree char *stem = g_strndup(name, strlen(name) - strlen(SUFFIX));
	record_set_text(record_object(result, "plan"), "file_name", stem);
	return result;
}

static int in_plan_order(const cJSON *a, const cJSON *b)
{
	return record_count(record_get(a, "plan"), "index") -
	       record_count(record_get(b, "plan"), "index");
}

void results_sort(cJSON *results)
{
	record_sort(results, in_plan_order);
}

bool results_check_none(const struct folder *folder, const char *other_remedy, GError **error)
{
	g_auto(GStrv) names = folder_list(folder, SUFFIX, error);
	if (names && *names)
		return FAIL(error, "%s holds results already (%s); choose another --output%s",
			    folder_path(folder), *names, other_remedy);
	return names != NULL;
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
		(void)FAIL(error,
			   "%s holds no results; if it holds ranks or shards, merge them first",
			   folder_path(folder));
		return NULL;
	}
	results_sort(results);
	return g_steal_pointer(&results);
}
