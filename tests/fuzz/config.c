/* A config file, through to the commands that it would run. */
#include "plan/dry_run.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int file = memfd_create("config", MFD_CLOEXEC);
	g_assert_true(write(file, data, size) == (ssize_t)size);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);

	g_autoptr(GError) error = NULL;
	char *argv[] = { "shumai-exec", "-c", path, NULL };
	g_autoptr(Plan) plan = plan_from_arguments(3, argv, false, &error);
	g_assert_true(!plan != !error);
	if (plan && plan->configurations->len < 100) {
		FILE *out = fopen("/dev/null", "we");
		g_assert_nonnull(out);
		dry_run_print(plan, out);
		fclose(out);
	}
	close(file);
	return 0;
}
