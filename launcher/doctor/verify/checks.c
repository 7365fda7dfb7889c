#include "doctor/verify/checks.h"

struct check *check_add(struct check_list *checks, const char *path, const char *quantity)
{
	struct check *check = model_append(check, checks);
	text_set(&check->path, path);
	text_set(&check->quantity, quantity);
	return check;
}

void check_conclude(struct check *check, enum check_status status, const char *reason)
{
	check->status = status;
	text_set(&check->reason, reason);
}

void check_compare(struct check *check, double measured, struct expectation expected)
{
	check->measured = round(measured);
	check->expected = expected.value;
	check->least = round(expected.least);
	check->most = round(expected.most);
	bool within = measured >= expected.least && measured <= expected.most;
	check_conclude(check, within ? CHECK_OK : CHECK_WRONG, NULL);
}

enum check_status checks_status(const struct check_list *checks)
{
	enum check_status status = CHECK_NOT_AVAILABLE;
	FOR_EACH(check, *checks)
		status = MAX(status, check->status);
	return status;
}
