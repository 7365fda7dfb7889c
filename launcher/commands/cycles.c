#include <stdio.h>

#include "base/error.h"
#include "base/format.h"
#include "base/json.h"
#include "commands/command.h"
#include "cycles/library.h"
#include "report/terminal.h"
#include "store/result.h"

static gboolean as_json;

static const GOptionEntry options[] = {
	{ "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print one JSON object", NULL },
	G_OPTION_ENTRY_NULL,
};

static void print_cost(const char *function, const cJSON *result)
{
	terminal_print(stdout, "%s: %.2f cycles per repetition (%.2f to %.2f), %.2f ticks, %s",
		       function, json_number(result, "cycles"), json_number(result, "cycles_low"),
		       json_number(result, "cycles_high"), json_number(result, "ticks"),
		       format_seconds(json_number(result, "seconds")).text);
	printf("  call      %.0f ticks, once\n", json_number(result, "call_ticks"));
}

static void print_method(const cJSON *result)
{
	printf("  overhead  %.0f ticks, over %.0f ensembles with %.0f spurious minimums\n",
	       json_number(result, "overhead_ticks"), json_number(result, "ensembles"),
	       json_number(result, "spurious_minimums"));
	printf("            total variance %.3g, max deviation %.0f\n",
	       json_number(result, "total_variance"), json_number(result, "max_deviation"));
	printf("            variance of variances %.3g, of minimums %.3g\n",
	       json_number(result, "variance_of_variances"),
	       json_number(result, "variance_of_minimums"));
	printf("  clock     core %.3f GHz, by %s; counter %.3f GHz\n",
	       json_number(result, "cycles_per_second") / 1e9,
	       g_str_equal(json_text(result, "calibration"), "pmu") ? "the PMU"
								    : "a dependent chain",
	       json_number(result, "ticks_per_second") / 1e9);
}

static int run(int argc, char **argv, GError **error)
{
	if (argc != 3) {
		(void)FAIL(error, "cycles takes a shared library and the name of a function in it");
		return EXIT_OUR_ERROR;
	}
	g_autoptr(cJSON) result = cycles_of_function(argv[1], argv[2], error);
	if (!result)
		return EXIT_OUR_ERROR;
	const char *reason = json_text(json_get(result, "unavailable"), "cycles");
	if (as_json) {
		json_print(stdout, result);
	} else if (!reason) {
		print_cost(argv[2], result);
		print_method(result);
	}
	const cJSON *warnings = json_get(result, "warnings"), *warning;
	cJSON_ArrayForEach(warning, warnings)
		terminal_print(stderr, "warning: %s", warning->valuestring);
	if (reason)
		(void)FAIL(error, "%s: %s", argv[2], reason);
	return reason ? EXIT_OUR_ERROR : 0;
}

static const struct command cycles = {
	.name = "cycles",
	.operands = "[--json] LIBRARY.so FUNCTION",
	.summary = "Time `void FUNCTION(uint64_t repetitions)` to the cycle",
	.options = options,
	.run = run,
};
REGISTER_COMMAND(cycles);
