#include "plan/installed.h"

#include "plan/error.h"

char *installed_file(const char *name, GError **error)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", error);
	if (!program)
		return NULL;
	g_autofree char *folder = g_path_get_dirname(program);
	g_autofree char *beside = g_build_filename(folder, name, NULL);
	if (g_file_test(beside, G_FILE_TEST_EXISTS))
		return g_steal_pointer(&beside);

	g_autofree char *prefix = g_path_get_dirname(folder);
	g_autofree char *installed = g_build_filename(prefix, "lib", "shumai-exec", name, NULL);
	if (g_file_test(installed, G_FILE_TEST_EXISTS))
		return g_steal_pointer(&installed);

	(void)FAIL(error, "cannot find %s or %s; run `make install`, or move the whole tree",
		   beside, installed);
	return NULL;
}
