#include "base/kernel_files.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static ssize_t read_once(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	ssize_t length = read(fd, text, size - 1);
	close(fd);
	text[MAX(length, 0)] = '\0';
	return length;
}

bool kernel_file_start(const char *path, char *text, size_t size)
{
	return read_once(path, text, size) > 0;
}

char *kernel_file_read(const char *path)
{
	char *text = NULL;
	return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

long kernel_file_number(const char *path, long fallback)
{
	char text[32], *end = text;
	long number = kernel_file_start(path, text, sizeof text) ? strtol(text, &end, 10) : 0;
	return end == text ? fallback : number;
}

char *kernel_text_in(const char *folder, const char *name)
{
	g_autofree char *path = g_strconcat(folder, "/", name, NULL);
	char text[8192];
	return read_once(path, text, sizeof text) < 0 ? NULL : g_strdup(g_strstrip(text));
}

double kernel_number_in(const char *folder, const char *name)
{
	g_autofree char *path = g_strconcat(folder, "/", name, NULL);
	long number = kernel_file_number(path, LONG_MIN);
	return number == LONG_MIN ? NAN : (double)number;
}

char *kernel_field(const char *text, const char *key)
{
	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (!g_str_has_prefix(line, key))
			continue;
		const char *after = line + strlen(key) + strspn(line + strlen(key), " \t");
		if (*after == ':' || *after == '=')
			return g_strstrip(g_strndup(after + 1, strcspn(after + 1, "\n")));
	}
	return NULL;
}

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
