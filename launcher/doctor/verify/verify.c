#include "doctor/verify/verify.h"

#include <math.h>
#include <stdio.h>

#include "base/format.h"
#include "doctor/verify/checks.h"
#include "perf/pmu.h"
#include "report/terminal.h"
#include "store/environment.h"
#include "store/model_json.h"

/* What a bug report needs, and nothing that names the host or its user. */
static void describe_machine(cJSON *into, const cJSON *machine)
{
	static const char *const keys[] = { "cpu_model",  "microcode",	    "architecture",
					    "os_release", "virtualization", "perf_event_paranoid" };
	json_set_text(into, "shumai_version", SHUMAI_VERSION);
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		json_copy(into, machine, keys[i]);
	g_auto(GStrv) pmus = pmu_names();
	json_set(into, "pmus",
		 cJSON_CreateStringArray((const char **)pmus, (int)g_strv_length(pmus)));
}

cJSON *verification_run(const char *pcm_url)
{
	g_autoptr(cJSON) machine = model_to_json(environment, environment_machine());
	cJSON *verification = cJSON_CreateObject();
	cJSON_AddNullToObject(verification, "status");
	describe_machine(json_object(verification, "machine"), machine);
	cJSON *events = json_array(verification, "events");
	cJSON *checks = json_array(verification, "checks");
	check_counters(checks, events);
	check_sources(checks, machine, pcm_url);
	json_set_text(verification, "status", checks_status(checks));
	return verification;
}

static bool has_status(const cJSON *object, const char *status)
{
	return g_str_equal(json_text(object, "status"), status);
}

bool verification_found_fault(const cJSON *verification)
{
	return has_status(verification, CHECK_WRONG) || has_status(verification, CHECK_FAILED);
}

/* Reasons are long and recur, so the table refers to them by number. */
static guint note_number(GPtrArray *notes, const char *reason)
{
	guint index = notes->len;
	if (!g_ptr_array_find_with_equal_func(notes, reason, g_str_equal, &index))
		g_ptr_array_add(notes, (void *)reason);
	return MIN(index, notes->len - 1) + 1;
}

static void print_check(const cJSON *check, GPtrArray *notes)
{
	printf("%-15s %-13s ", json_text(check, "path"), json_text(check, "quantity"));
	double measured = json_number(check, "measured");
	double expected = json_number(check, "expected");
	if (isnan(measured)) {
		printf("%12s %12s %10s %-14s", "-", "-", "-", "");
	} else {
		g_autofree char *allowed = g_strdup_printf(
			"%+.3g%% to %+.3g%%", 100 * (json_number(check, "least") / expected - 1),
			100 * (json_number(check, "most") / expected - 1));
		printf("%12.0f %12.0f %+9.3f%% %14s", measured, expected,
		       100 * (measured / expected - 1), allowed);
	}
	printf("  %s", json_text(check, "status"));
	if (json_text(check, "reason"))
		printf(" [%u]", note_number(notes, json_text(check, "reason")));
	putchar('\n');
}

static const char *conclusion_of(const cJSON *verification)
{
	if (verification_found_fault(verification))
		return "Do not rely on the figures that are wrong or failed. If that repeats on an "
		       "idle machine, please report it with the output of `shumai-exec doctor "
		       "--verify --json`.";
	return has_status(verification, CHECK_OK)
		       ? "Every count that could be checked is right."
		       : "Nothing was verified: no count could be checked here.";
}

void verification_print(const cJSON *verification)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_new();
	printf("%-15s %-13s %12s %12s %10s %14s  %s\n", "path", "quantity", "measured", "expected",
	       "difference", "allowed", "status");
	const cJSON *checks = json_items(verification, "checks"), *check;
	cJSON_ArrayForEach(check, checks)
		print_check(check, notes);
	putchar('\n');
	for (guint i = 0; i < notes->len; i++)
		terminal_print(stdout, "[%u] %s", i + 1, (const char *)notes->pdata[i]);
	terminal_print(stdout, "%s", conclusion_of(verification));
}
