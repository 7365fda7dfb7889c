#include "base/error.h"
#include "commands/command.h"
#include "flamegraph/printable.h"
#include "perf/events.h"
#include "plan/dry_run.h"
#include "plan/program.h"
#include "runner/sweep.h"

static bool check_counted(const struct configuration *configuration, GError **error)
{
	g_autoptr(EventList) events = event_list_parse(configuration->settings.events, error);
	if (!events)
		configuration_blame(configuration, "events", error);
	return events != NULL;
}

static bool check_sampled(const struct configuration *configuration, GError **error)
{
	uint64_t period;
	g_autoptr(GArray) attrs =
		event_sampling_attrs(configuration->settings.sample_event, &period, error);
	if (!attrs)
		configuration_blame(configuration, "sample-event", error);
	return attrs != NULL;
}

static bool is_new(const char *names, const char *before)
{
	return names && g_strcmp0(names, before) != 0;
}

/*
 * Which programs and events exist depends on the machine, so the plan itself does not judge them.
 */
static bool check_on_this_machine(const struct plan *plan, GError **error)
{
	const struct settings *before = &(struct settings){ 0 };
	for (size_t i = 0; i < plan->configurations->len; i++) {
		const struct configuration *configuration = plan->configurations->pdata[i];
		const struct settings *now = &configuration->settings;
		if ((is_new(now->events, before->events) && !check_counted(configuration, error)) ||
		    (is_new(now->sample_event, before->sample_event) &&
		     !check_sampled(configuration, error)))
			return false;
		before = now;
	}
	return program_check_all(plan, error);
}

/* The plan may be meant for another machine, so what this one lacks is no failure. */
static int show_plan(const struct plan *plan)
{
	dry_run_print(plan, stdout);
	g_autoptr(GError) problem = NULL;
	if (!check_on_this_machine(plan, &problem)) {
		g_autofree char *shown = printable(problem->message);
		fflush(stdout);
		fprintf(stderr, "It would not run here: %s\n", shown);
	}
	return 0;
}

static int run_plan(int argc, char **argv, bool characterize, GError **error)
{
	g_autoptr(Plan) plan = plan_from_arguments(argc, argv, characterize, error);
	if (!plan)
		return EXIT_OUR_ERROR;
	if (plan->dry_run)
		return show_plan(plan);
	return check_on_this_machine(plan, error) ? sweep_run(plan, error) : EXIT_OUR_ERROR;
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
	.summary = "Measure and profile a program at each thread count, and explain its scaling",
	.takes_run_options = true,
	.run = run_measure,
};
REGISTER_COMMAND(measure_command);

static const struct command characterize_command = {
	.name = "characterize",
	.operands = "[OPTIONS] [--] COMMAND [ARG...]",
	.summary = "Count instructions, memory accesses and sharing, under Valgrind",
	.takes_run_options = true,
	.run = run_characterize,
};
REGISTER_COMMAND(characterize_command);
