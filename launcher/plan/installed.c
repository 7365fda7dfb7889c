#include "plan/installed.h"

#include "base/error.h"

char *installed_file(const char *name, GError **error)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", error);
	if (!program)
		return NULL;
	g_autofree char *folder = g_path_get_dirname(program);
	g_autofree char *prefix = g_path_get_dirname(folder);
	/* Only one place is tried: beside an installed program, "valgrind" is Valgrind itself. */
	g_autofree char *path = g_str_has_suffix(folder, "/bin")
					? g_build_filename(prefix, "lib", "shumai-exec", name, NULL)
					: g_build_filename(folder, name, NULL);
	if (g_file_test(path, G_FILE_TEST_EXISTS))
		return g_steal_pointer(&path);
	(void)FAIL(error, "cannot find %s; run `make install`, or move the whole tree", path);
	return NULL;
}
