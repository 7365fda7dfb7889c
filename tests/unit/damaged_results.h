/* Damaged results: all that reads one, a result with every member, and values to put in them. */
#ifndef TESTS_DAMAGED_RESULTS_H
#define TESTS_DAMAGED_RESULTS_H

#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/comparison.h"
#include "flamegraph/stored.h"
#include "report/chart.h"
#include "report/compare_text.h"
#include "report/csv.h"
#include "report/dashboards.h"
#include "report/html.h"
#include "report/latex.h"
#include "report/markdown.h"
#include "report/selection.h"
#include "report/summary.h"
#include "store/differential.h"
#include "store/merge.h"
#include "store/model_json.h"
#include "store/result.h"
#include "tests/unit/quoted_json.h"

enum {
	VARIANTS = 24
};

static const char PRIVATE[] = "a function outside the folder";
static char *scratch;

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
			G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place)
{
	return remove(path);
}

static void remove_tree(const char *path)
{
	nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void remove_scratch(void)
{
	remove_tree(scratch);
}

static void print_tree(FILE *file, const void *name)
{
	g_autoptr(CallTree) tree = call_tree_new();
	uint32_t frame = call_tree_frame(tree, &(struct frame){ name, "a.c", 1 });
	call_tree_add(tree, call_tree_child(tree, CALL_TREE_ROOT, frame), 1000);
	stored_tree_write(tree, file);
}

static char *in_scratch(const char *name)
{
	return g_build_filename(scratch, name, NULL);
}

static void make_scratch(void)
{
	scratch = g_dir_make_tmp("shumai-fuzz-XXXXXX", NULL);
	atexit(remove_scratch);
	g_autoptr(Folder) top = folder_open(scratch, NULL);
	folder_write(top, "private.stacks", print_tree, PRIVATE, NULL);
	folder_write(top, "in/a.stacks", print_tree, "first", NULL);
	folder_write(top, "in/b.stacks", print_tree, "second", NULL);
	g_autofree char *link = in_scratch("in/link.stacks");
	g_assert_no_errno(symlink("../private.stacks", link));
}

static void check_nothing_escaped(const char *printed)
{
	g_autoptr(Folder) top = folder_open(scratch, NULL);
	g_auto(GStrv) names = folder_list(top, "", NULL);
	g_autofree char *all = g_strjoinv(" ", names);
	g_assert_cmpstr(all, ==, ". .. in private.stacks");
	g_assert_null(strstr(printed, PRIVATE));
	g_assert_null(strchr(printed, '\033'));
}

/* The other side is the same result with its last point in place of its first, so that they differ.
 */
static void compare(const struct folder *folder, const struct result_list *results,
		    const struct folder *output, FILE *out)
{
	g_auto(Results) others = { 0 };
	FOR_EACH(result, *results)
		list_add(&others, model_copy(result, result));
	struct point_list *points = &others.items[0]->points;
	if (points->len)
		points->items[points->len - 1]->threads = points->items[0]->threads;
	if (points->len > 1)
		points->items[0]->threads = -1;
	const struct comparison_side base = { "base", results }, changed = { "new", &others };
	g_autoptr(Comparison) comparison =
		comparison_derive(&base, &changed, &(struct comparison_rules){ 0.01, 0.05 }, NULL);
	if (!comparison ||
	    !differential_of_comparison(comparison, (const struct folder *[]){ folder, folder },
					output, NULL))
		return;
	compare_print_text(out, comparison);
	compare_print_markdown(out, comparison);
	html_comparison_write(output, comparison, NULL);
}

static void export(const struct folder *folder, const struct result_list *results, FILE *out)
{
	markdown_write_results(results, out);
	csv_write_results(results, out);
	latex_write_results(results, out);
	chart_write(results, CHART_RESULT, out, NULL);
	chart_write(results, CHART_SPEEDUP, out, NULL);
	github_benchmark_write(results, out, NULL);
	bencher_write(results, out, NULL);
	bencher_v1_write(results, out, NULL);
	g_autoptr(SelectedProfile) profile =
		select_profile(folder, results, (struct profile_choice){ "cpu" }, NULL);
	if (profile)
		speedscope_write(profile->tree, &profile->meaning, out);
}

/* Returns whether it could be merged. */
static bool read_in_every_way(const char *path, const struct folder *folder,
			      const struct result_list *results, FILE *out)
{
	g_autofree char *output_path = in_scratch("out");
	g_autoptr(Folder) output = folder_create(output_path, NULL);
	summary_print(out, "in", results);
	html_report_write_with_source(folder, results, NULL);
	export(folder, results, out);
	compare(folder, results, output, out);
	g_auto(Results) merged = { 0 };
	bool is_merged = merge_folders((const char *[]){ path, NULL }, output, &merged, NULL);
	if (is_merged)
		summary_print(out, "out", &merged);
	remove_tree(output_path);
	return is_merged;
}

/* False if some reader refused the JSON. */
static bool read_as_result(const void *data, size_t size)
{
	if (!scratch)
		make_scratch();
	g_autofree char *path = in_scratch("in");
	g_autoptr(Folder) folder = folder_open(path, NULL);
	g_autoptr(GBytes) bytes = g_bytes_new_static(size ? data : "", size);
	folder_remove(folder, "a.json");
	folder_remove(folder, "report.html");
	folder_write_bytes(folder, "a.json", bytes, NULL);
	g_auto(Results) results = { 0 };
	if (!results_load(folder, &results, NULL) || memmem(data, size, PRIVATE, strlen(PRIVATE)))
		return false;

	g_autofree char *printed = NULL;
	size_t length = 0;
	FILE *out = open_memstream(&printed, &length);
	bool is_accepted = read_in_every_way(path, folder, &results, out);
	fclose(out);
	check_nothing_escaped(printed);
	return is_accepted;
}

static void fill(const struct model_type *type, void *value, int place);

static void fill_list(const struct model_field *field, struct list *list)
{
	for (int place = 0; place < 2; place++) {
		if (list->len <= (unsigned)place)
			list_append(list, type_new(field->type()));
		fill(field->type(), list->items[place], place);
	}
}

/* It decides choices and flags. In variant 0 all flags are set. */
static int variant;

static int choose(const char *const *names, int place)
{
	int count = 1;
	while (!names[count] || *names[count])
		count++;
	return (1 + place + variant) % count;
}

static void fill_scalar(const struct model_field *field, void *member, int place)
{
	if (field->kind == FIELD_NUMBER || field->kind == FIELD_SWITCH)
		*(double *)member = field->unit == UNIT_SHARE ? 0.4 : 100 + place;
	else if (field->kind == FIELD_INTEGER && !g_str_equal(field->name, "status"))
		*(int *)member = 1 + place;
	else if (field->kind == FIELD_FLAG && !g_str_equal(field->name, "profile_only"))
		*(bool *)member = !(g_str_hash(field->name) * variant >> (4 + place) & 1);
	else if (field->kind == FIELD_CHOICE)
		*(int *)member = choose(field->choices(), place);
	else if (field->kind == FIELD_TEXT && field->unit == UNIT_PATH)
		text_set(member, "a.stacks");
	else if (field->kind == FIELD_TEXT || field->kind == FIELD_KEY)
		text_set(member, place ? "second" : "first");
	for (int i = 0; field->kind == FIELD_TEXTS && i < 2; i++)
		texts_add(member, i ? "second" : "first");
}

/* Sets the members that are unset, but for those that would keep a run from counting. */
static void fill(const struct model_type *type, void *value, int place)
{
	FOR_EACH_FIELD(field, type) {
		void *member = field_in(field, value);
		if (field->kind == FIELD_GROUP || field->kind == FIELD_INLINE)
			fill(field->type(), member, place);
		else if (field->kind == FIELD_LIST || field->kind == FIELD_MAP)
			fill_list(field, member);
		else if (!field_is_set(field, member) && !g_str_has_prefix(field->name, "failure"))
			fill_scalar(field, member, place);
	}
}

/* The only shard of a sweep or, in odd variants, its only rank. It follows the model, so it has
 * each new member at once. Variants differ in their flags and choices, such as the codes of causes.
 */
static inline cJSON *full_result(int its_variant)
{
	variant = its_variant;
	struct result *result = from_quoted(
		result,
		"{'format': 1, 'config': {'name': 'a'}, 'measure': {'kind': 'rate'}, "
		"'plan': {'rank_count': 1, 'shard_count': 1, 'repeat': 2, 'threads': [1, 2]}}");
	fill(result_type(), result, 0);
	result->plan.shard = variant % 2 ? -1 : 0;
	result->plan.rank = variant % 2 ? 0 : -1;
	cJSON *json = model_to_json(result, result);
	type_free(result_type(), result);
	return json;
}

static inline bool read_json_as_result(const cJSON *json)
{
	g_autofree char *text = cJSON_PrintUnformatted(json);
	return read_as_result(text, strlen(text));
}

/* Adds two pointers for each member and item at any depth: its parent, and itself. */
static void list_members(cJSON *parent, GPtrArray *pairs)
{
	cJSON *child;
	cJSON_ArrayForEach(child, parent) {
		g_ptr_array_add(pairs, parent);
		g_ptr_array_add(pairs, child);
		list_members(child, pairs);
	}
}

/* `pair` is from list_members. */
static void replace_member(void *const pair[2], cJSON *value)
{
	cJSON *old = pair[1];
	cJSON_free(value->type & cJSON_StringIsConst ? NULL : value->string);
	value->string = g_steal_pointer(&old->string);
	value->type = (value->type & ~cJSON_StringIsConst) | (old->type & cJSON_StringIsConst);
	cJSON_ReplaceItemViaPointer(pair[0], old, value);
}

/* Any number chooses one. Number 0 is null. */
static cJSON *damaging_value(unsigned number)
{
	static const char *const values[] = {
		"null",
		"true",
		"0",
		"-1",
		"1",
		"2147483647",
		"1e308",
		"-1e308",
		"5e-324",
		"\"\"",
		"[]",
		"{}",
		"[1]",
		"[{}]",
		"{\"\":null}",
		"\"\\u001b%s%n\"",
		"\"../private.stacks\"",
		"\"link.stacks\"",
		"\"../escaped\"",
	};
	return cJSON_Parse(values[number % G_N_ELEMENTS(values)]);
}

#endif
