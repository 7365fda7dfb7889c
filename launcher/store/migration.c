#include "store/migration.h"

#include "base/error.h"
#include "base/json.h"
#include "model/model.h"

/*
 * The warnings that were stored without a code, by words of theirs. A list holds one warning of
 * each code, so without it a repeat with other numbers or in today's words would count as new.
 */
static const struct {
	const char *words;
	enum warning_code code;
} codes[] = {
	{ "more threads (", WARNING_TOO_MANY_THREADS },
	{ "ignore the thread count", WARNING_THREAD_COUNT_IGNORED },
	{ "the machine was busy", WARNING_BUSY_MACHINE },
	{ "the hypervisor stole", WARNING_STEAL_TIME },
	{ "sampling took an estimated", WARNING_SAMPLING_COST },
	{ "the result drifted", WARNING_DRIFT },
	{ "the precision is", WARNING_IMPRECISE },
	{ "many brief processes", WARNING_BRIEF_PROCESSES },
	{ "only fills a cold cache", WARNING_COLD_CACHE },
	{ "CPU time grows in step", WARNING_WORK_PER_THREAD },
	{ "the CPU governor is", WARNING_GOVERNOR },
	{ "had no partner", WARNING_MISMATCHED_MARKERS },
	{ "the markers' own cost", WARNING_MARKER_COST },
	{ "shorter than the sampling period", WARNING_BRIEF_WINDOWS },
	{ "in too few steps", WARNING_OPERATIONS_UNKNOWN },
	{ "the windows came too fast", WARNING_OPERATIONS_UNKNOWN },
	{ "more coarsely", WARNING_FALLBACK_SAMPLER },
	{ "the counters are lower bounds", WARNING_UNREAD_THREADS },
	{ "left processes running", WARNING_PROCESSES_LEFT },
	{ "the target got no input", WARNING_NO_INPUT },
	{ "does not describe this machine's caches", WARNING_ASSUMED_CACHE },
	{ "does less under Valgrind", WARNING_TIMED_UNDER_VALGRIND },
};

static cJSON *code_of(const char *warning)
{
	for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
		if (strstr(warning, codes[i].words))
			return cJSON_CreateString(warning_code_names()[codes[i].code]);
	}
	return cJSON_CreateNull();
}

void migrate_warnings(cJSON *parent)
{
	bool coded = json_items(parent, "warning_codes");
	cJSON *warning;
	cJSON_ArrayForEach(warning, json_items(parent, "warnings")) {
		if (!cJSON_IsString(warning)) {
			json_set(parent, "warnings", cJSON_CreateArray());
			return;
		}
		if (!coded)
			cJSON_AddItemToArray(json_array(parent, "warning_codes"),
					     code_of(warning->valuestring));
	}
}

void migrate_run(cJSON *run)
{
	/* The model would read a status that is missing or negative as 0, a success. */
	if (json_number(run, "status") != 0 && !json_count(run, "status"))
		json_set_number(run, "status", EXIT_OUR_ERROR);
	if (!json_text(run, "failure_code") &&
	    g_strcmp0(json_text(run, "failure"), "interrupted") == 0)
		json_set_text(run, "failure_code", failure_code_names()[FAILURE_INTERRUPTED]);
	/* Before there were timed runs, each run was both. */
	if (!json_get(run, "profiled"))
		cJSON_AddTrueToObject(run, "profiled");
	migrate_warnings(run);
}
