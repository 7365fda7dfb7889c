#include "perf/sysfs.h"

#include <stdlib.h>
#include <string.h>

G_GNUC_PRINTF(1, 0) static char *path_of(const char *format, va_list arguments)
{
	const char *root = g_getenv("SHUMAI_SYSFS");
	g_autofree char *relative = g_strdup_vprintf(format, arguments);
	return g_build_filename(root && *root ? root : "/sys", relative, NULL);
}

#define PATH_FROM_ARGUMENTS(format)                                                                \
	({                                                                                         \
		va_list arguments;                                                                 \
		va_start(arguments, format);                                                       \
		char *built = path_of(format, arguments);                                          \
		va_end(arguments);                                                                 \
		built;                                                                             \
	})

char *sysfs_path(const char *format, ...)
{
	return PATH_FROM_ARGUMENTS(format);
}

char *kernel_file_read(const char *path)
{
	char *text = NULL;
	return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

long kernel_file_number(const char *path, long fallback)
{
	g_autofree char *text = kernel_file_read(path);
	gint64 number;
	if (!text || !g_ascii_string_to_signed(text, 10, LONG_MIN, LONG_MAX, &number, NULL))
		return fallback;
	return number;
}

char *sysfs_read(const char *format, ...)
{
	g_autofree char *path = PATH_FROM_ARGUMENTS(format);
	return kernel_file_read(path);
}

bool sysfs_exists(const char *format, ...)
{
	g_autofree char *path = PATH_FROM_ARGUMENTS(format);
	return g_file_test(path, G_FILE_TEST_EXISTS);
}

static int compare_names(const void *left, const void *right)
{
	return strverscmp(*(char *const *)left, *(char *const *)right);
}

GStrv sysfs_list(const char *format, ...)
{
	g_autofree char *path = PATH_FROM_ARGUMENTS(format);
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
	GPtrArray *names = g_ptr_array_new();
	for (const char *name; folder && (name = g_dir_read_name(folder));)
		g_ptr_array_add(names, g_strdup(name));
	g_ptr_array_sort(names, compare_names);
	g_ptr_array_add(names, NULL);
	return (GStrv)g_ptr_array_free(names, false);
}
