#include "doctor/checkup.h"

#include "base/json.h"
#include "perf/access.h"
#include "store/environment.h"
#include "store/model_json.h"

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
	static const char *const words[] = { "ok", "limited", "no" };
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *detail = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	cJSON *finding = cJSON_CreateObject();
	json_set_text(finding, "section", checkup->section);
	json_set_text(finding, "check", check);
	json_set_text(finding, "status", words[status]);
	json_set_text(finding, "detail", detail);
	json_set_text(finding, "remedy", remedy);
	cJSON_AddItemToArray(checkup->findings, finding);
}

void checkup_add_missing(struct checkup *checkup, const char *check, const char *reason,
			 const char *loss)
{
	g_auto(GStrv) parts = g_strsplit(reason, REMEDY_FOLLOWS, 2);
	checkup_add(checkup, check, STATUS_MISSING, parts[1], "%s%s%s", parts[0], loss ? ". " : "",
		    loss ? loss : "");
}

cJSON *checkup_run(void)
{
	g_autoptr(cJSON) machine = model_to_json(environment, environment_machine());
	struct checkup checkup = { cJSON_CreateArray(), .machine = machine };
	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
		checkup.section = sections[i].title;
		sections[i].examine(&checkup);
	}
	return checkup.findings;
}
