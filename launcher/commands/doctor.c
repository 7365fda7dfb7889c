#include <stdio.h>

#include "base/error.h"
#include "base/json.h"
#include "commands/command.h"
#include "doctor/checkup.h"
#include "doctor/verify/verify.h"
#include "doctor/verify/workload.h"
#include "meters/bandwidth/peak_measure.h"
#include "report/terminal.h"
#include "store/environment.h"
#include "store/model_json.h"
#include "store/result.h"

enum {
	DETAIL_COLUMN = 30,
	EXIT_WRONG_COUNT = 1,
};

static gboolean as_json, bandwidth, verify;
static char *working_set, *pcm_url, *workload;

static const GOptionEntry options[] = {
	{ "bandwidth", 0, 0, G_OPTION_ARG_NONE, &bandwidth,
	  "Measure the peak memory bandwidth, and keep it for later results", NULL },
	{ "working-set", 0, 0, G_OPTION_ARG_STRING, &working_set,
	  "Measure it over this many megabytes; a set that caches help with is not kept", "MB" },
	{ "verify", 0, 0, G_OPTION_ARG_NONE, &verify,
	  "Check the counters and bandwidth sources against loops whose counts are known", NULL },
	{ "pcm-url", 0, 0, G_OPTION_ARG_STRING, &pcm_url,
	  "Check this machine's pcm-sensor-server too", "URL" },
	{ "workload", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_STRING, &workload, NULL, NULL },
	{ "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL },
	G_OPTION_ENTRY_NULL,
};

/* Wraps a finding's detail into the column at DETAIL_COLUMN, where the cursor must stand. */
static void print_detail(const char *detail)
{
	g_autofree char *shown = terminal_text_within(detail, G_MAXINT);
	g_auto(GStrv) words = g_strsplit(shown, " ", -1);
	int column = DETAIL_COLUMN;
	for (char **word = words; *word; word++) {
		if (word != words && column + 1 + terminal_width_of(*word) > TERMINAL_WIDTH)
			column = printf("\n%*s", DETAIL_COLUMN, "") - 1;
		else if (word != words)
			column += printf(" ");
		column += printf("%s", *word);
	}
	putchar('\n');
}

static void print_findings(const struct checkup_finding_list *findings)
{
	const char *section = NULL;
	FOR_EACH(finding, *findings) {
		if (g_strcmp0(section, finding->section) != 0)
			printf("%s%s\n", section ? "\n" : "", finding->section);
		section = finding->section;
		int used = printf("  %-8s %s", status_names()[finding->status], finding->check);
		printf("%*s", DETAIL_COLUMN - used, "");
		print_detail(finding->detail);
		if (finding->remedy)
			printf("%*s$ %s\n", DETAIL_COLUMN, "", finding->remedy);
	}
}

static void print_peak(const struct peak *peak)
{
	FILE *out = as_json ? stderr : stdout;
	if (peak->threads == 1)
		fprintf(out, "threads  read GB/s  write GB/s  triad GB/s\n");
	fprintf(out, "%7d  %9.2f  %10.2f  %10.2f\n", peak->threads, peak->read / 1e9,
		peak->write / 1e9, peak->triad / 1e9);
	fflush(out);
}

static bool parse_working_set(double *bytes, GError **error)
{
	guint64 megabytes;
	if (!g_ascii_string_to_unsigned(working_set, 10, 1, G_MAXINT, &megabytes, NULL))
		return FAIL(error, "--working-set takes a whole number of megabytes, not \"%s\"",
			    working_set);
	*bytes = (double)megabytes * 1e6;
	return true;
}

/* Why the measured peaks must not be cached as the machine's; NULL if they may be. */
static const char *objection_to_keeping(const GArray *peaks, const struct environment *machine,
					double bytes)
{
	if (bytes < peak_smallest_working_set(machine))
		return "the caches hold much of it";
	for (guint i = 0; i < peaks->len; i++) {
		if (g_array_index(peaks, struct peak, i).disturbed)
			return "other work kept taking the CPUs; measure again when the machine is "
			       "idle";
	}
	return NULL;
}

static bool measure_bandwidth(GError **error)
{
	const struct environment *machine = environment_machine();
	double bytes = peak_usual_working_set(machine);
	if (working_set && !parse_working_set(&bytes, error))
		return false;
	g_autoptr(GArray) peaks = peaks_measure(machine, bytes, print_peak, error);
	if (!peaks)
		return false;
	const char *objection = objection_to_keeping(peaks, machine, bytes);
	if (!objection && !peak_cache_store(peaks, error))
		return false;
	g_autofree char *path = peak_cache_path();
	if (as_json) {
		g_autoptr(cJSON) json = peaks_to_json(peaks);
		json_set_number(json, "working_set", bytes);
		json_set_text(json, "cache", path);
		cJSON_AddBoolToObject(json, "kept", !objection);
		json_print(stdout, json);
	}
	terminal_print(stderr, "Over %.0f MB. %s %s", bytes / 1e6,
		       objection ? "Not kept:" : "Kept in", objection ? objection : path);
	return true;
}

static int verify_counts(void)
{
	g_autoptr(Verification) verification = verification_run(pcm_url);
	g_autoptr(cJSON) json = as_json ? model_to_json(verification, verification) : NULL;
	if (json)
		json_print(stdout, json);
	else
		verification_print(verification);
	return verification_found_fault(verification) ? EXIT_WRONG_COUNT : 0;
}

static bool check_arguments(int argc, GError **error)
{
	if (argc > 1)
		return FAIL(error, "doctor takes no operands");
	if (working_set && !bandwidth)
		return FAIL(error, "--working-set belongs to --bandwidth");
	if (pcm_url && !verify)
		return FAIL(error, "--pcm-url belongs to --verify");
	if (verify && bandwidth)
		return FAIL(error, "give either --verify or --bandwidth");
	return true;
}

static bool examine(GError **error)
{
	if (workload)
		return workload_run(workload, error);
	if (bandwidth)
		return measure_bandwidth(error);
	struct checkup_finding_list findings = checkup_run();
	g_autoptr(cJSON) json = cJSON_CreateArray();
	FOR_EACH(finding, findings)
		cJSON_AddItemToArray(json, model_to_json(checkup_finding, finding));
	if (as_json)
		json_print(stdout, json);
	else
		print_findings(&findings);
	model_truncate(checkup_finding, &findings, 0);
	return true;
}

static int run(int argc, char **argv G_GNUC_UNUSED, GError **error)
{
	if (!check_arguments(argc, error))
		return EXIT_OUR_ERROR;
	if (verify)
		return verify_counts();
	return examine(error) ? 0 : EXIT_OUR_ERROR;
}

static const struct command doctor = {
	.name = "doctor",
	.operands = "[--bandwidth | --verify] [--json]",
	.summary = "Say what this machine and user can measure, and how to get more",
	.options = options,
	.run = run,
};
REGISTER_COMMAND(doctor);
