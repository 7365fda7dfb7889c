#include "store/merge.h"
#include "base/error.h"
#include "commands/command.h"
#include "report/html.h"
#include "report/summary.h"
#include "store/result.h"

static char *output;

static const GOptionEntry options[] = {
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The folder for the merged results",
	  "DIR" },
	G_OPTION_ENTRY_NULL,
};

static bool merge_into_output(int argc, char **argv, GError **error)
{
	if (!output || !*output || argc < 2)
		return FAIL(error,
			    "merge takes --output DIR and the folders of the shards or ranks");
	g_autoptr(Folder) folder = folder_create(output, error);
	if (!folder || !results_check_none(folder, "", error))
		return false;
	g_auto(Results) results = { 0 };
	if (!merge_folders((const char *const *)argv + 1, folder, &results, error) ||
	    !html_report_write(folder, &results, error))
		return false;
	summary_print(stderr, output, &results);
	return true;
}

static int run(int argc, char **argv, GError **error)
{
	return merge_into_output(argc, argv, error) ? 0 : EXIT_OUR_ERROR;
}

static const struct command merge = {
	.name = "merge",
	.operands = "-o DIR DIR...",
	.summary = "Join the result folders of a sweep's shards, or of an MPI job's ranks",
	.options = options,
	.run = run,
};
REGISTER_COMMAND(merge);
