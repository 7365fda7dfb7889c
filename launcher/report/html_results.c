/* cJSON's own printer is slow with numbers, and would let a name end the script element. */
#include "report/html_data.h"

#include "analysis/measure.h"
#include "flamegraph/json_text.h"

/* Writes the value of one member or item. */
typedef void value_writer(FILE *out, const cJSON *value, const cJSON *parent);

static void put_each(FILE *out, const cJSON *parent, value_writer *put)
{
	bool is_object = cJSON_IsObject(parent);
	if (!is_object && !cJSON_IsArray(parent)) {
		html_put_json(out, parent);
		return;
	}
	putc_unlocked(is_object ? '{' : '[', out);
	for (const cJSON *child = parent->child; child; child = child->next) {
		if (is_object) {
			json_put_text(out, child->string);
			putc_unlocked(':', out);
		}
		put(out, child, parent);
		if (child->next)
			putc_unlocked(',', out);
	}
	putc_unlocked(is_object ? '}' : ']', out);
}

static void put_whole(FILE *out, const cJSON *value, const cJSON *parent G_GNUC_UNUSED)
{
	html_put_json(out, value);
}

void html_put_json(FILE *out, const cJSON *value)
{
	if (cJSON_IsString(value))
		json_put_text(out, value->valuestring);
	else if (cJSON_IsNumber(value))
		json_put_number(out, value->valuedouble);
	else if (cJSON_IsBool(value))
		fputs(cJSON_IsTrue(value) ? "true" : "false", out);
	else if (cJSON_IsArray(value) || cJSON_IsObject(value))
		put_each(out, value, put_whole);
	else
		fputs("null", out);
}

static bool is_named(const cJSON *member, const char *name)
{
	return g_strcmp0(member->string, name) == 0;
}

/* The run whose threads the timeline shows: the last that succeeded, else the last. */
static bool is_shown_in_full(const cJSON *run)
{
	for (const cJSON *later = run->next; later; later = later->next)
		if (json_run_succeeded(later) || !json_run_succeeded(run))
			return false;
	return true;
}

static void put_run(FILE *out, const cJSON *run, const cJSON *runs G_GNUC_UNUSED)
{
	static const char *const keys[] = { "status",  "failure",      "result",
					    "started", "wall_seconds", "log" };
	fputs("{\"threads\":", out);
	html_put_json(out, is_shown_in_full(run) ? json_get(run, "threads") : NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		fprintf(out, ",\"%s\":", keys[i]);
		html_put_json(out, json_get(run, keys[i]));
	}
	fputc('}', out);
}

static void put_point_member(FILE *out, const cJSON *member, const cJSON *point G_GNUC_UNUSED)
{
	put_each(out, member, is_named(member, "runs") ? put_run : put_whole);
}

static void put_point(FILE *out, const cJSON *point, const cJSON *points G_GNUC_UNUSED)
{
	put_each(out, point, put_point_member);
}

/* cJSON links the first item's `prev` to the last. */
static const cJSON *previous_item(const cJSON *item)
{
	return item->prev && item->prev->next ? item->prev : NULL;
}

/* What a section shares with the previous result's is left out; the script copies it over. */
static void put_changes(FILE *out, const cJSON *section, const cJSON *previous)
{
	const char *separator = "";
	fputc('{', out);
	for (const cJSON *member = section->child; member; member = member->next) {
		if (cJSON_Compare(member, json_get(previous, member->string), true))
			continue;
		fputs(separator, out);
		json_put_text(out, member->string);
		fputc(':', out);
		html_put_json(out, member);
		separator = ",";
	}
	const cJSON *gone;
	cJSON_ArrayForEach(gone, previous) {
		if (json_get(section, gone->string))
			continue;
		fputs(separator, out);
		json_put_text(out, gone->string);
		fputs(":null", out);
		separator = ",";
	}
	fputc('}', out);
}

static void put_result_member(FILE *out, const cJSON *member, const cJSON *result)
{
	if ((is_named(member, "env") || is_named(member, "plan")) && cJSON_IsObject(member))
		put_changes(out, member, json_members(previous_item(result), member->string));
	else
		put_each(out, member, is_named(member, "bench_results") ? put_point : put_whole);
}

static void put_result(FILE *out, const cJSON *result, const cJSON *results G_GNUC_UNUSED)
{
	put_each(out, result, put_result_member);
}

void html_put_results(FILE *out, const cJSON *results)
{
	put_each(out, results, put_result);
}
