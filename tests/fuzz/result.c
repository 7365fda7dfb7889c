/* A damaged result folder, through all that reads one. The input is a result's JSON. */
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/comparison.h"
#include "flamegraph/stored.h"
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
#include "store/result.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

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
	github_benchmark_write(results, out, NULL);
	bencher_write(results, out, NULL);
	bencher_v1_write(results, out, NULL);
	g_autoptr(SelectedProfile) profile =
		select_profile(folder, results, (struct profile_choice){ "cpu" }, NULL);
	if (profile)
		speedscope_write(profile->tree, &profile->meaning, out);
}

static void read_in_every_way(const char *path, const struct folder *folder,
			      const struct result_list *results, FILE *out)
{
	g_autofree char *output_path = in_scratch("out");
	g_autoptr(Folder) output = folder_create(output_path, NULL);
	summary_print(out, "in", results);
	html_report_write_with_source(folder, results, NULL);
	export(folder, results, out);
	compare(folder, results, output, out);
	g_auto(Results) merged = { 0 };
	if (merge_folders((const char *[]){ path, NULL }, output, &merged, NULL))
		summary_print(out, "out", &merged);
	remove_tree(output_path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!scratch)
		make_scratch();
	g_autofree char *path = in_scratch("in");
	g_autoptr(Folder) folder = folder_open(path, NULL);
	g_autoptr(GBytes) bytes = g_bytes_new_static(size ? (const void *)data : "", size);
	folder_remove(folder, "a.json");
	folder_remove(folder, "report.html");
	folder_write_bytes(folder, "a.json", bytes, NULL);
	g_auto(Results) results = { 0 };
	if (!results_load(folder, &results, NULL) || memmem(data, size, PRIVATE, strlen(PRIVATE)))
		return 0;

	g_autofree char *printed = NULL;
	size_t length = 0;
	FILE *out = open_memstream(&printed, &length);
	read_in_every_way(path, folder, &results, out);
	fclose(out);
	check_nothing_escaped(printed);
	return 0;
}

static void list_members(cJSON *parent, GPtrArray *pairs)
{
	cJSON *child;
	cJSON_ArrayForEach(child, parent) {
		g_ptr_array_add(pairs, parent);
		g_ptr_array_add(pairs, child);
		list_members(child, pairs);
	}
}

/* Changed bytes rarely stay JSON, so most mutations put another value in one's place instead. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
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
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(cJSON) root = cJSON_ParseWithLength((const char *)data, size);
	g_autoptr(GPtrArray) pairs = g_ptr_array_new();
	list_members(root, pairs);
	if (!pairs->len || !g_rand_int_range(random, 0, 10))
		return LLVMFuzzerMutate(data, size, most);

	int count = (int)pairs->len / 2;
	void **victim = &pairs->pdata[2 * g_rand_int_range(random, 0, count)];
	cJSON *value =
		g_rand_int_range(random, 0, 4)
			? cJSON_Parse(values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))])
			: cJSON_Duplicate(pairs->pdata[2 * g_rand_int_range(random, 0, count) + 1],
					  true);
	if (cJSON_IsObject(victim[0]))
		json_set(victim[0], ((cJSON *)victim[1])->string, value);
	else
		cJSON_ReplaceItemViaPointer(victim[0], victim[1], value);
	g_autofree char *text = cJSON_PrintUnformatted(root);
	size_t length = strlen(text);
	if (length >= most)
		return size;
	g_strlcpy((char *)data, text, most);
	return length;
}
