/* Reads the kernel's one-value files. */
#include "store/environment_parts.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

char *fact_text(const char *folder, const char *name)
{
	g_autofree char *path = g_strconcat(folder, "/", name, NULL);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	/* One read: all of /proc/cpuinfo would have the kernel visit every CPU. */
	char start[8192];
	ssize_t size = read(fd, start, sizeof(start));
	close(fd);
	return size < 0 ? NULL : g_strstrip(g_strndup(start, size));
}

double fact_number(const char *folder, const char *name)
{
	g_autofree char *text = fact_text(folder, name);
	char *end = NULL;
	double number = text ? g_ascii_strtod(text, &end) : NAN;
	return end == text ? NAN : number;
}

char *fact_field(const char *text, const char *key)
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

void fact_take_text(cJSON *into, const char *key, char *text, const char *reason)
{
	json_set_text(into, key, text);
	if (!text)
		json_unavailable(into, key, reason);
	g_free(text);
}

void fact_set_number(cJSON *into, const char *key, double value, const char *reason)
{
	json_set_number(into, key, value);
	if (!isfinite(value))
		json_unavailable(into, key, reason);
}
