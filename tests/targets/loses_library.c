/* Removes the file that its second argument names, and then has a shell print LD_PRELOAD. */
#include "cases.h"

static const char command[] = "echo \"$LD_PRELOAD\"";

static void by_system(void)
{
	REQUIRE(unlink(case_arguments[2]) == 0);
	REQUIRE(system(command) == 0); // NOLINT(cert-env33-c)
}

static void by_popen(void)
{
	REQUIRE(unlink(case_arguments[2]) == 0);
	FILE *shell = popen(command, "w"); // NOLINT(cert-env33-c)
	REQUIRE(shell && pclose(shell) == 0);
}

RUN_CASES(CASE(by_system), CASE(by_popen))
