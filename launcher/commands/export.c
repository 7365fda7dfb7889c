#include "base/error.h"
#include "base/pattern.h"
#include "commands/command.h"
#include "flamegraph/folded.h"
#include "report/chart.h"
#include "report/csv.h"
#include "report/dashboards.h"
#include "report/latex.h"
#include "report/markdown.h"
#include "report/profile_part.h"
#include "report/selection.h"
#include "store/result.h"

#include <unistd.h>

static void write_folded(const struct call_tree *tree,
			 const struct profile_meaning *meaning G_GNUC_UNUSED, FILE *out)
{
	folded_write(tree, out);
}

static gboolean wants_speedup;

static bool write_chart(const struct result_list *results, FILE *out, GError **error)
{
	return chart_write(results, wants_speedup ? CHART_SPEEDUP : CHART_RESULT, out, error);
}

static const struct format {
	const char *name;
	void (*write_profile)(const struct call_tree *, const struct profile_meaning *, FILE *);
	void (*write_results)(const struct result_list *,
			      FILE *); /* unless a profile is asked for */
	bool is_binary;
	/* In place of write_results, for a format that cannot hold all results. */
	bool (*try_results)(const struct result_list *, FILE *, GError **);
} formats[] = {
	{ "folded", write_folded },
	{ "pprof", pprof_write, .is_binary = true },
	{ "speedscope", speedscope_write },
	{ "csv", csv_write_functions, csv_write_results },
	{ "markdown", markdown_write_functions, markdown_write_results },
	{ "latex", .write_results = latex_write_results },
	{ "chart", .try_results = write_chart },
	{ "github-benchmark", .try_results = github_benchmark_write },
	{ "bencher", .try_results = bencher_write },
	{ "bencher-v1", .try_results = bencher_v1_write },
};

#define FORMAT_NAMES                                                                               \
	"folded, pprof, speedscope, csv, markdown, latex, chart, github-benchmark, bencher or "    \
	"bencher-v1"

static const char *format_name = "folded", *name, *threads, *profile_key, *region, *focus, *ignore;
static gboolean wants_wait;
static struct part_options part;

static const GOptionEntry options[] = {
	{ "format", 0, 0, G_OPTION_ARG_STRING, &format_name, FORMAT_NAMES " (folded)", "FORMAT" },
	{ "name", 0, 0, G_OPTION_ARG_STRING, &name, "This configuration alone", "NAME" },
	{ "threads", 't', 0, G_OPTION_ARG_STRING, &threads, "This thread count alone", "N" },
	{ "speedup", 0, 0, G_OPTION_ARG_NONE, &wants_speedup,
	  "Chart the speed-up, not the result" },
	{ "wait", 0, 0, G_OPTION_ARG_NONE, &wants_wait, "Where threads were blocked" },
	{ "region", 0, 0, G_OPTION_ARG_STRING, &region, "The CPU profile of this region", "NAME" },
	{ "profile", 0, 0, G_OPTION_ARG_STRING, &profile_key,
	  "cpu, wait, blame, alone, idle, heap, heap_calls, heap_peak, instructions or dram_bytes; "
	  "as csv or "
	  "markdown, its functions",
	  "KIND" },
	{ "focus", 0, 0, G_OPTION_ARG_STRING, &focus, "Keep the stacks with a frame that matches",
	  "REGEX" },
	{ "ignore", 0, 0, G_OPTION_ARG_STRING, &ignore, "Drop the stacks with a frame that matches",
	  "REGEX" },
	{ "from", 0, 0, G_OPTION_ARG_STRING, &part.from,
	  "Start this long after the window first opened", "SECONDS" },
	{ "to", 0, 0, G_OPTION_ARG_STRING, &part.to, "End this long after it", "SECONDS" },
	{ "thread", 0, 0, G_OPTION_ARG_STRING, &part.thread, "Keep the threads whose name matches",
	  "REGEX" },
	{ "process", 0, 0, G_OPTION_ARG_STRING, &part.process,
	  "Keep the processes whose name matches", "REGEX" },
	{ "by", 0, 0, G_OPTION_ARG_STRING, &part.by,
	  "thread or process: put its name at the root of each stack", "WHAT" },
	{ 0 },
};

static bool matches(const char *frame_name, void *pattern)
{
	return pattern_search(pattern, frame_name, -1);
}

static bool filter(struct call_tree *tree, const char *option, const char *source, bool keep,
		   GError **error)
{
	if (!source)
		return true;
	g_autoptr(Pattern) pattern = pattern_compile(source, error);
	if (!pattern) {
		g_prefix_error(error, "%s: ", option);
		return false;
	}
	bool had_stacks = call_tree_total(tree) > 0;
	call_tree_filter(tree, matches, pattern, keep);
	return !had_stacks || call_tree_total(tree) > 0 ||
	       FAIL(error, "%s '%s' leaves no stacks", option, source);
}

static const char *chosen_key(const struct result_list *results)
{
	if (region || wants_wait || profile_key)
		return region ? "region" : wants_wait ? "wait" : profile_key;
	return results->items[0]->measure.kind == MEASURE_INSTRUCTIONS ? "instructions" : "cpu";
}

static bool export_profile(const struct format *format, const struct folder *folder,
			   const struct result_list *results, GError **error)
{
	if (!format->write_profile)
		return FAIL(error,
			    "%s exports the results and not a profile, so only --name and -t apply",
			    format->name);
	struct profile_choice choice = { chosen_key(results), region };
	g_autoptr(SelectedProfile) profile = select_profile(folder, results, choice, error);
	if (!profile || !profile_keep_part(profile, &part, error) ||
	    !filter(profile->tree, "--focus", focus, true, error) ||
	    !filter(profile->tree, "--ignore", ignore, false, error))
		return false;
	if (profile->point_count > 1)
		fprintf(stderr,
			"shumai-exec: this is the sum of %d profiles; --name and -t choose one\n",
			profile->point_count);
	format->write_profile(profile->tree, &profile->meaning, stdout);
	return true;
}

static const struct format *find_format(GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		if (g_ascii_strcasecmp(format_name, formats[i].name) == 0)
			return &formats[i];
	(void)FAIL(error, "--format must be " FORMAT_NAMES);
	return NULL;
}

static bool export_folder(const char *directory, GError **error)
{
	const struct format *format = find_format(error);
	if (!format)
		return false;
	if (format->is_binary && isatty(STDOUT_FILENO))
		return FAIL(error, "%s is a binary format; redirect it to a file", format->name);
	if (!!region + !!profile_key + wants_wait > 1)
		return FAIL(error,
			    "--wait, --region and --profile each choose a profile; give one");
	if (wants_speedup && format->try_results != write_chart)
		return FAIL(error, "--speedup is for --format chart");
	guint64 thread_count = 0;
	if (threads && !g_ascii_string_to_unsigned(threads, 10, 1, INT_MAX, &thread_count, NULL))
		return FAIL(error, "-t takes one thread count, such as 4");

	g_autoptr(Folder) folder = folder_open(directory, error);
	g_auto(Results) results = { 0 };
	if (!folder || !results_load(folder, &results, error) ||
	    !select_points(&results, name, (int)thread_count, error))
		return false;
	if (!(format->write_results || format->try_results) || wants_wait || region ||
	    profile_key || focus || ignore || part_is_asked_for(&part))
		return export_profile(format, folder, &results, error);
	if (format->try_results)
		return format->try_results(&results, stdout, error);
	format->write_results(&results, stdout);
	return true;
}

static int run(int argc, char **argv, GError **error)
{
	bool done = argc == 2 ? export_folder(argv[1], error)
			      : FAIL(error, "export takes one result folder");
	return done ? 0 : EXIT_OUR_ERROR;
}

static const struct command export = {
	.name = "export",
	.operands = "[OPTIONS] DIR",
	.summary = "Write a folder's profile or results to standard output, for other tools",
	.options = options,
	.run = run,
};
REGISTER_COMMAND(export);
