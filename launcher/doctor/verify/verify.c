#include "doctor/verify/verify.h"

#include <math.h>
#include <stdio.h>

#include "base/format.h"
#include "doctor/verify/checks.h"
#include "perf/pmu.h"
#include "report/terminal.h"
#include "store/environment.h"

static void describe_machine(struct verified_machine *into, const struct environment *machine)
{
	text_set(&into->shumai_version, SHUMAI_VERSION);
	text_set(&into->cpu_model, machine->cpu_model);
	text_set(&into->microcode, machine->microcode);
	text_set(&into->architecture, machine->architecture);
	text_set(&into->os_release, machine->os_release);
	text_set(&into->virtualization, machine->virtualization);
	into->perf_event_paranoid = machine->perf_event_paranoid;
	g_auto(GStrv) pmus = pmu_names();
	for (char **pmu = pmus; *pmu; pmu++)
		texts_add(&into->pmus, *pmu);
}

struct verification *verification_run(const char *pcm_url)
{
	struct verification *verification = model_new(verification);
	describe_machine(&verification->machine, environment_machine());
	check_counters(&verification->checks, &verification->events);
	check_sources(&verification->checks, environment_machine(), pcm_url);
	verification->status = checks_status(&verification->checks);
	return verification;
}

bool verification_found_fault(const struct verification *verification)
{
	return verification->status == CHECK_WRONG || verification->status == CHECK_FAILED;
}

/* Reasons are long and recur, so the table refers to them by number. */
static guint note_number(GPtrArray *notes, const char *reason)
{
	guint index = notes->len;
	if (!g_ptr_array_find_with_equal_func(notes, reason, g_str_equal, &index))
		g_ptr_array_add(notes, (void *)reason);
	return MIN(index, notes->len - 1) + 1;
}

static void print_check(const struct check *check, GPtrArray *notes)
{
	printf("%-15s %-13s ", check->path, check->quantity);
	double measured = check->measured;
	double expected = check->expected;
	if (isnan(measured)) {
		printf("%12s %12s %10s %-14s", "-", "-", "-", "");
	} else {
		g_autofree char *allowed =
			g_strdup_printf("%+.3g%% to %+.3g%%", 100 * (check->least / expected - 1),
					100 * (check->most / expected - 1));
		printf("%12.0f %12.0f %+9.3f%% %14s", measured, expected,
		       100 * (measured / expected - 1), allowed);
	}
	printf("  %s", check_status_names()[check->status]);
	if (check->reason)
		printf(" [%u]", note_number(notes, check->reason));
	putchar('\n');
}

static const char *conclusion_of(const struct verification *verification)
{
	if (verification_found_fault(verification))
		return "Do not rely on the figures that are wrong or failed. If that repeats on an "
		       "idle machine, please report it with the output of `shumai-exec doctor "
		       "--verify --json`.";
	return verification->status == CHECK_OK
		       ? "Every count that could be checked is right."
		       : "Nothing was verified: no count could be checked here.";
}

void verification_print(const struct verification *verification)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_new();
	printf("%-15s %-13s %12s %12s %10s %14s  %s\n", "path", "quantity", "measured", "expected",
	       "difference", "allowed", "status");
	FOR_EACH(check, verification->checks)
		print_check(check, notes);
	putchar('\n');
	for (guint i = 0; i < notes->len; i++)
		terminal_print(stdout, "[%u] %s", i + 1, (const char *)notes->pdata[i]);
	terminal_print(stdout, "%s", conclusion_of(verification));
}
