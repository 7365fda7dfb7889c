#include "base/error.h"
#include "commands/command.h"
#include "report/html.h"
#include "report/summary.h"
#include "store/result.h"

static gboolean with_source;

static const GOptionEntry options[] = {
	{ "source", 0, 0, G_OPTION_ARG_NONE, &with_source,
	  "Put the hottest functions' source lines and instructions into the page" },
	G_OPTION_ENTRY_NULL,
};

static bool report_again(int argc, char **argv, GError **error)
{
	if (argc != 2)
		return FAIL(error, "report takes one result folder");
	g_autoptr(Folder) folder = folder_open(argv[1], error);
	g_auto(Results) results = { 0 };
	if (!folder || !results_load(folder, &results, error))
		return false;
	/* The summary comes first, so that a folder that is read-only still gives one. */
	summary_print(stderr, argv[1], &results);
	return (with_source ? html_report_write_with_source : html_report_write)(folder, &results,
										 error);
}

static int run(int argc, char **argv, GError **error)
{
	return report_again(argc, argv, error) ? 0 : EXIT_OUR_ERROR;
}

static const struct command report = {
	.name = "report",
	.operands = "[OPTIONS] DIR",
	.summary = "Print a result folder's summary again, and rebuild its report.html",
	.options = options,
	.run = run,
};
REGISTER_COMMAND(report);
