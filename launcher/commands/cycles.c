#include <stdio.h>

#include "base/error.h"
#include "base/format.h"
#include "base/json.h"
#include "commands/command.h"
#include "cycles/library.h"
#include "report/terminal.h"
#include "store/model_json.h"
#include "store/result.h"

static gboolean as_json;

static const GOptionEntry options[] = {
	{ "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print one JSON object", NULL },
	G_OPTION_ENTRY_NULL,
};

static void print_cost(const char *function, const struct function_timing *result)
{
	terminal_print(stdout, "%s: %.2f cycles per repetition (%.2f to %.2f), %.2f ticks, %s",
		       function, result->cycles, result->cycles_low, result->cycles_high,
		       result->ticks, format_seconds(result->seconds).text);
	printf("  call      %.0f ticks, once\n", result->call_ticks);
}

static void print_method(const struct function_timing *result)
{
	printf("  overhead  %.0f ticks, over %d ensembles with %d spurious minimums\n",
	       result->overhead_ticks, result->ensembles, result->spurious_minimums);
	printf("            total variance %.3g, max deviation %.0f\n", result->total_variance,
	       result->max_deviation);
	printf("            variance of variances %.3g, of minimums %.3g\n",
	       result->variance_of_variances, result->variance_of_minimums);
	printf("  clock     core %.3f GHz, by %s; counter %.3f GHz\n",
	       result->cycles_per_second / 1e9,
	       result->calibration == CALIBRATED_BY_PMU ? "the PMU" : "a dependent chain",
	       result->ticks_per_second / 1e9);
}

static int run(int argc, char **argv, GError **error)
{
	if (argc != 3) {
		(void)FAIL(error, "cycles takes a shared library and the name of a function in it");
		return EXIT_OUR_ERROR;
	}
	g_autoptr(FunctionTiming) result = cycles_of_function(argv[1], argv[2], error);
	if (!result)
		return EXIT_OUR_ERROR;
	const char *reason = reason_text(&result->unavailable, "cycles");
	if (as_json) {
		g_autoptr(cJSON) json = model_to_json(function_timing, result);
		json_print(stdout, json);
	} else if (!reason) {
		print_cost(argv[2], result);
		print_method(result);
	}
	FOR_EACH(warning, result->warnings)
		terminal_print(stderr, "warning: %s", warning);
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
