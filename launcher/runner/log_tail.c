#include "runner/log_tail.h"

#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#include "flamegraph/printable.h"

enum {
	LOG_TAIL_BYTES = 4096,
	LOG_TAIL_LINES = 12,
};

void log_tail_print(int log_fd, const char *folder, const char *path)
{
	g_autofree char *again = g_strdup_printf("/proc/self/fd/%d", log_fd);
	char tail[LOG_TAIL_BYTES + 1] = "";
	int fd = open(again, O_RDONLY | O_CLOEXEC);
	off_t size = lseek(fd, 0, SEEK_END);
	ssize_t length = pread(fd, tail, LOG_TAIL_BYTES, MAX(size - LOG_TAIL_BYTES, 0));
	close(fd);
	if (length <= 0)
		return;
	for (char *zero; (zero = memchr(tail, '\0', length));)
		*zero = ' ';
	g_auto(GStrv) lines = g_strsplit(g_strchomp(tail), "\n", 0);
	guint count = g_strv_length(lines);
	fprintf(stderr, "The end of %s/%s:\n", folder, path);
	for (guint i = count > LOG_TAIL_LINES ? count - LOG_TAIL_LINES : 0; i < count; i++) {
		g_autofree char *line = printable(lines[i]);
		fprintf(stderr, "  | %s\n", line);
	}
}
