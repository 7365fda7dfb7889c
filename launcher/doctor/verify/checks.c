#include "doctor/verify/checks.h"

#include <math.h>

cJSON *check_add(cJSON *checks, const char *path, const char *quantity)
{
	static const char *const unknown[] = { "status",   "reason", "measured",
					       "expected", "least",  "most" };
	cJSON *check = json_append(checks);
	json_set_text(check, "path", path);
	json_set_text(check, "quantity", quantity);
	for (size_t i = 0; i < G_N_ELEMENTS(unknown); i++)
		cJSON_AddNullToObject(check, unknown[i]);
	return check;
}

void check_conclude(cJSON *check, const char *status, const char *reason)
{
	json_set_text(check, "status", status);
	json_set_text(check, "reason", reason);
}

void check_compare(cJSON *check, double measured, struct expectation expected)
{
	json_set_number(check, "measured", round(measured));
	json_set_number(check, "expected", expected.value);
	json_set_number(check, "least", round(expected.least));
	json_set_number(check, "most", round(expected.most));
	bool within = measured >= expected.least && measured <= expected.most;
	check_conclude(check, within ? CHECK_OK : CHECK_WRONG, NULL);
}

const char *checks_status(const cJSON *checks)
{
	static const char *const by_precedence[] = { CHECK_WRONG, CHECK_FAILED, CHECK_OK };
	const cJSON *check;
	for (size_t i = 0; i < G_N_ELEMENTS(by_precedence); i++) {
		cJSON_ArrayForEach(check, checks) {
			if (g_strcmp0(json_text(check, "status"), by_precedence[i]) == 0)
				return by_precedence[i];
		}
	}
	return CHECK_NOT_AVAILABLE;
}
