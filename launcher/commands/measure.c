#include "commands/command.h"
#include "plan/dry_run.h"
#include "plan/error.h"

static int run_plan(int argc, char **argv, bool characterize, GError **error)
{
	g_autoptr(Plan) plan = plan_from_arguments(argc, argv, characterize, error);
	if (!plan)
		return EXIT_OUR_ERROR;
	if (!plan->dry_run) {
		(void)FAIL(error, "only --dry-run is available");
		return EXIT_OUR_ERROR;
	}
	dry_run_print(plan, stdout);
	return 0;
}

static int run_measure(int argc, char **argv, GError **error)
{
	return run_plan(argc, argv, false, error);
}

static int run_characterize(int argc, char **argv, GError **error)
{
	return run_plan(argc, argv, true, error);
}

static const struct command measure_command = {
	.name = DEFAULT_COMMAND,
	.operands = "[OPTIONS] [--] COMMAND [ARG...]",
	.summary = "Measure a program's benchmark window at each thread count",
	.takes_run_options = true,
	.run = run_measure,
};
REGISTER_COMMAND(measure_command);

static const struct command characterize_command = {
	.name = "characterize",
	.operands = "[OPTIONS] [--] COMMAND [ARG...]",
	.summary = "Derive hardware-independent metrics of the window",
	.takes_run_options = true,
	.run = run_characterize,
};
REGISTER_COMMAND(characterize_command);
