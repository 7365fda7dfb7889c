#include "commands/command.h"
#include "perf/events.h"
#include "plan/dry_run.h"
#include "plan/error.h"
#include "plan/program.h"
#include "runner/sweep.h"

/* Names of events depend on the machine, so the plan cannot judge them. */
static bool check_events(const struct plan *plan, GError **error)
{
	g_autoptr(GHashTable) checked = g_hash_table_new(g_str_hash, g_str_equal);
	for (size_t i = 0; i < plan->configurations->len; i++) {
		const struct configuration *configuration = plan->configurations->pdata[i];
		char *names = configuration->settings.events;
		if (!names || !g_hash_table_add(checked, names))
			continue;
		g_autoptr(EventList) events = event_list_parse(names, error);
		if (!events) {
			configuration_blame(configuration, "events", error);
			return false;
		}
	}
	return true;
}

static int run_plan(int argc, char **argv, bool characterize, GError **error)
{
	g_autoptr(Plan) plan = plan_from_arguments(argc, argv, characterize, error);
	if (!plan)
		return EXIT_OUR_ERROR;
	if (plan->dry_run) {
		dry_run_print(plan, stdout);
		return 0;
	}
	if (!program_check_all(plan, error) || !check_events(plan, error))
		return EXIT_OUR_ERROR;
	return sweep_run(plan, error);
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
