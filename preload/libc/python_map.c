/*
 * Python keeps its perf map open as a stdio stream. A program that does not know of the descriptor
 * may close it, as a daemon does, and would then find Python's names in its next file. So the
 * stream that Python gets writes only while the descriptor is still the map's.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "preload/core/agent.h"
#include "preload/libc/interpose.h"
#include "preload/libc/runtimes.h"

enum {
	/* Above it, the descriptor leaves the program's own with the numbers that they have alone.
	 */
	LOWEST_DESCRIPTOR = 200
};

static struct {
	long fd;
	struct stat file;
} map;

static bool is_still_open(void)
{
	struct stat now = { 0 };
	return SYSCALL(SYS_fstat, map.fd, &now) == 0 && now.st_dev == map.file.st_dev &&
	       now.st_ino == map.file.st_ino;
}

static ssize_t write_names(void *unused, const char *names, size_t size)
{
	(void)unused;
	/* Many releases leave an exception behind for a name that is not UTF-8. */
	if (memmem(names, size, "(null)", strlen("(null)")))
		python_forget_error();
	if (is_still_open())
		SYSCALL(SYS_write, map.fd, names, size);
	return (ssize_t)size;
}

static int close_map(void *unused)
{
	(void)unused;
	if (is_still_open())
		SYSCALL(SYS_close, map.fd);
	return 0;
}

/* The launcher may have unlinked the map already, which adds a word to the link. */
static bool is_own_map(int fd)
{
	char path[TEXT_DESCRIPTOR_PATH_SIZE], link[32] = "", own[sizeof link];
	text_descriptor_path(path, fd);
	SYSCALL(SYS_readlinkat, AT_FDCWD, path, link, sizeof link);
	return memcmp(link, own, snprintf(own, sizeof own, PERF_MAP_PATH, agent_own_pid())) == 0;
}

EXPORTED FILE *fdopen(int fd, const char *modes)
{
	if (!python_names_functions() || *modes != 'a' || !is_own_map(fd) ||
	    SYSCALL(SYS_fstat, fd, &map.file) != 0)
		return NEXT(fdopen)(fd, modes);
	map.fd = SYSCALL(SYS_fcntl, fd, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);
	if (map.fd < 0)
		map.fd = fd;
	else
		SYSCALL(SYS_close, fd);
	return NEXT(fopencookie)(
		NULL, "w", (cookie_io_functions_t){ .write = write_names, .close = close_map });
}
