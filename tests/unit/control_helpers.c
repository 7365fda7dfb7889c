/* The threads that run beside a control run. */
#include "runner/control_helpers.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* A child's ru_maxrss starts at the peak of the process that it was forked from. */
static long kilobytes_of_a_small_program(void)
{
	pid_t pid = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
	if (pid == 0) {
		execlp("true", "true", NULL);
		_exit(1);
	}
	struct rusage usage;
	g_assert_cmpint(wait4(pid, NULL, 0, &usage), ==, pid);
	return usage.ru_maxrss;
}

static void their_memory_is_in_no_later_peak(void)
{
	long before = kilobytes_of_a_small_program();
	struct helpers *helpers = helpers_new(2, NULL, 0);
	if (!helpers) {
		g_test_skip("too little memory is free");
		return;
	}
	for (enum helper_work work = HELPER_WORKS; work-- > 0;)
		helpers_set(helpers, work);
	helpers_free(helpers);
	g_assert_cmpint(kilobytes_of_a_small_program(), <, before + 100000);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/control_helpers/their_memory_is_in_no_later_peak",
			their_memory_is_in_no_later_peak);
	return g_test_run();
}
