#include "base/error.h"
#include "base/quoting.h"
#include "commands/command.h"
#include "flamegraph/printable.h"
#include "plan/cluster.h"
#include "plan/dry_run.h"
#include "plan/options.h"
#include "plan/program.h"
#include "report/compare_text.h"
#include "report/html.h"
#include "runner/paired_runs.h"
#include "store/differential.h"
#include "store/model_json.h"
#include "store/result.h"
#include "target/interrupts.h"

enum {
	EXIT_REGRESSION = 1
};

static const char *threshold = "1%";
static gboolean as_json, as_markdown, by_instructions;

static const GOptionEntry options[] = {
	{ "threshold", 0, 0, G_OPTION_ARG_STRING, &threshold,
	  "A smaller change counts as no difference (default: 1%)", "PERCENT" },
	{ "instructions", 0, 0, G_OPTION_ARG_NONE, &by_instructions,
	  "Compare the instruction counts of `characterize`, which have no noise" },
	{ "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Write JSON to standard output" },
	{ "markdown", 0, 0, G_OPTION_ARG_NONE, &as_markdown, "Write Markdown to standard output" },
	G_OPTION_ENTRY_NULL,
};

struct request {
	GPtrArray *run_options; /* but --output */
	const char *operands[2];
	struct comparison_rules rules;
};

static void print_json(FILE *file, const void *comparison)
{
	g_autoptr(cJSON) json = model_to_json(comparison, comparison);
	json_print(file, json);
}

/* A gate must not pass because there was nothing to compare. */
static int conclude(const struct request *request, const struct result_list *const results[2],
		    const struct folder *const folders[2], const struct folder *output,
		    GError **error)
{
	const struct comparison_side sides[] = { { request->operands[0], results[0] },
						 { request->operands[1], results[1] } };
	g_autoptr(Comparison) comparison =
		comparison_derive(&sides[0], &sides[1], &request->rules, error);
	if (!comparison || !differential_of_comparison(comparison, folders, output, error) ||
	    !folder_write(output, "compare.json", print_json, comparison, error) ||
	    !folder_write(output, "compare.md", compare_print_markdown, comparison, error) ||
	    !html_comparison_write(output, comparison, error))
		return EXIT_OUR_ERROR;
	compare_print_text(stderr, comparison);
	g_autofree char *place = printable(folder_path(output));
	fprintf(stderr, "Report: %s/report.html\n", place);
	if (as_json || as_markdown)
		(as_json ? print_json : compare_print_markdown)(stdout, comparison);
	if (comparison->regression)
		return EXIT_REGRESSION;
	return comparison_is_complete(comparison) ? 0 : EXIT_OUR_ERROR;
}

static bool load_side(const char *path, struct folder **folder, struct result_list *results,
		      GError **error)
{
	if (!(*folder = folder_open(path, error)) || !results_load(*folder, results, error))
		return false;
	return !by_instructions || results->items[0]->measure.kind == MEASURE_INSTRUCTIONS ||
	       FAIL(error, "%s has no instruction counts; make it with `shumai-exec characterize`",
		    path);
}

static int compare_folders(const struct request *request, const struct folder *output,
			   GError **error)
{
	g_autoptr(Folder) base = NULL, changed = NULL;
	g_auto(Results) base_results = { 0 }, new_results = { 0 };
	if (!load_side(request->operands[0], &base, &base_results, error) ||
	    !load_side(request->operands[1], &changed, &new_results, error))
		return EXIT_OUR_ERROR;
	const struct result_list *const results[] = { &base_results, &new_results };
	return conclude(request, results, (const struct folder *[]){ base, changed }, output,
			error);
}

static struct plan *plan_side(const struct request *request, int side, const char *output,
			      GError **error)
{
	g_auto(GStrv) command = command_line_split(request->operands[side], error);
	if (!command) {
		g_prefix_error(error, "`%s`: ", request->operands[side]);
		return NULL;
	}
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	const char *name = side ? "new" : "base";
	g_autofree char *folder = g_build_filename(output, name, NULL);
	g_strv_builder_add_many(words, "compare", "--output", folder, NULL);
	for (guint i = 0; i < request->run_options->len; i++)
		g_strv_builder_add(words, request->run_options->pdata[i]);
	g_strv_builder_add(words, "--");
	g_strv_builder_addv(words, (const char **)command);
	g_auto(GStrv) argv = g_strv_builder_end(words);
	struct plan *plan =
		plan_from_arguments((int)g_strv_length(argv), argv, by_instructions, error);
	for (guint i = 0; plan && i < plan->configurations->len; i++)
		configuration_take_side(plan->configurations->pdata[i], name);
	return plan;
}

static int run_and_compare(struct request *request, struct plan *base, struct plan *changed,
			   const struct folder *output, GError **error)
{
	g_autoptr(Store) base_store = store_open(base, error);
	g_autoptr(Store) new_store = base_store ? store_open(changed, error) : NULL;
	if (!new_store)
		return EXIT_OUR_ERROR;
	const struct contestant contestants[] = { { request->operands[0], base, base_store },
						  { request->operands[1], changed, new_store } };
	request->rules.paired = true;
	int failed = paired_runs_play(contestants, &request->rules, error);
	if (failed < 0)
		return EXIT_OUR_ERROR;
	const struct result_list *const results[] = { store_results(base_store),
						      store_results(new_store) };
	if (interrupts_seen() && !(results[0]->len && results[1]->len))
		return 128 + interrupts_seen();
	const struct folder *const folders[] = { store_folder(base_store),
						 store_folder(new_store) };
	int status = conclude(request, results, folders, output, error);
	if (interrupts_seen())
		return 128 + interrupts_seen();
	if (status || !failed)
		return status;
	return failed == EXIT_REGRESSION ? EXIT_OUR_ERROR : failed;
}

static struct folder *create_output(const char *path, GError **error)
{
	g_autoptr(Folder) folder = folder_create(path, error);
	return folder && results_check_none(folder, "", error) ? g_steal_pointer(&folder) : NULL;
}

static int compare_commands(struct request *request, const char *path, GError **error)
{
	g_autoptr(Plan) base = plan_side(request, 0, path, error);
	g_autoptr(Plan) changed = base ? plan_side(request, 1, path, error) : NULL;
	if (!changed)
		return EXIT_OUR_ERROR;
	if (base->configurations->len != changed->configurations->len) {
		(void)FAIL(error, "the two commands select different configurations");
		return EXIT_OUR_ERROR;
	}
	if (base->dry_run) {
		dry_run_print(base, stdout);
		dry_run_print(changed, stdout);
		return 0;
	}
	if (!program_check_all(base, error) || !program_check_all(changed, error))
		return EXIT_OUR_ERROR;
	g_autoptr(Folder) output = create_output(path, error);
	return output ? run_and_compare(request, base, changed, output, error) : EXIT_OUR_ERROR;
}

static bool read_threshold(double *share, GError **error)
{
	*share = 0;
	if (g_str_equal(threshold, "0") || g_str_equal(threshold, "0%") ||
	    option_read_share(threshold, share, error))
		return true;
	g_prefix_error(error, "--threshold: ");
	return false;
}

static bool check_run_option(const char *word, bool of_folders, GError **error)
{
	static const char *const unsuited[] = { "--pid", "--resume", "--precision", NULL };
	g_autofree char *name = g_strndup(word, strcspn(word, "="));
	if (!g_str_has_prefix(word, "--"))
		return FAIL(error, "compare takes BASE and NEW; put each command in quotes");
	if (g_strv_contains(unsuited, name))
		return FAIL(error, "compare does not take %s", name);
	return !of_folders || FAIL(error, "%s is for commands, and these are result folders", name);
}

static bool is_folder(const char *operand)
{
	return g_file_test(operand, G_FILE_TEST_IS_DIR);
}

static bool read_request(struct request *request, int argc, char **argv, char **output,
			 GError **error)
{
	if (argc < 3 || g_str_has_prefix(argv[argc - 2], "--"))
		return FAIL(error, "compare takes two result folders, or two quoted commands");
	if (as_json && as_markdown)
		return FAIL(error, "give --json or --markdown; the report's folder has both");
	const char *base = request->operands[0] = argv[argc - 2];
	const char *changed = request->operands[1] = argv[argc - 1];
	if (is_folder(base) != is_folder(changed))
		return FAIL(error, "%s is a folder, but %s is not",
			    is_folder(base) ? base : changed, is_folder(base) ? changed : base);
	for (int i = 1; i < argc - 2; i++) {
		if (g_str_has_prefix(argv[i], "--output=")) {
			g_free(*output);
			*output = g_strdup(argv[i] + strlen("--output="));
		} else if (check_run_option(argv[i], is_folder(base), error)) {
			g_ptr_array_add(request->run_options, argv[i]);
		} else {
			return false;
		}
	}
	return read_threshold(&request->rules.threshold, error);
}

static int run(int argc, char **argv, GError **error)
{
	g_autofree char *path = fresh_default_folder("-compare");
	g_autoptr(GPtrArray) run_options = g_ptr_array_new();
	struct request request = { run_options, .rules.alpha = 0.05 };
	if (!read_request(&request, argc, argv, &path, error))
		return EXIT_OUR_ERROR;
	if (!is_folder(request.operands[0]))
		return compare_commands(&request, path, error);
	g_autoptr(Folder) output = create_output(path, error);
	return output ? compare_folders(&request, output, error) : EXIT_OUR_ERROR;
}

static const struct command compare = {
	.name = "compare",
	.operands = "[OPTIONS] BASE NEW",
	.summary =
		"Tell whether NEW is slower than BASE: two result folders, or two quoted commands",
	.options = options,
	.takes_run_options = true,
	.run = run,
};
REGISTER_COMMAND(compare);
