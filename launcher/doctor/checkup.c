#include "doctor/checkup.h"

#include "perf/access.h"
#include "store/environment.h"

static const struct {
	const char *title;
	void (*examine)(struct checkup *checkup);
} sections[] = {
	{ "Flamegraphs", examine_sampling },
	{ "Counters", examine_counters },
	{ "Memory bandwidth", examine_bandwidth },
	{ "Attaching and characterizing", examine_tools },
	{ "Steady results", examine_steadiness },
};

void checkup_add(struct checkup *checkup, const char *check, enum status status, const char *remedy,
		 const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *detail = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	struct checkup_finding *finding = model_append(checkup_finding, &checkup->findings);
	text_set(&finding->section, checkup->section);
	text_set(&finding->check, check);
	finding->status = status;
	text_set(&finding->detail, detail);
	text_set(&finding->remedy, remedy);
}

void checkup_add_missing(struct checkup *checkup, const char *check, const char *reason,
			 const char *loss)
{
	g_auto(GStrv) parts = g_strsplit(reason, REMEDY_FOLLOWS, 2);
	checkup_add(checkup, check, STATUS_MISSING, parts[1], "%s%s%s", parts[0], loss ? ". " : "",
		    loss ? loss : "");
}

struct checkup_finding_list checkup_run(void)
{
	struct checkup checkup = { .machine = environment_machine() };
	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
		checkup.section = sections[i].title;
		sections[i].examine(&checkup);
	}
	return checkup.findings;
}
