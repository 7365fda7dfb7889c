#include "debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static char *fail(GError **error, const char *message)
{
	g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, message);
	return NULL;
}

char *debuginfod_fetch(GBytes *build_id, GError **error)
{
	const char *servers = g_getenv("DEBUGINFOD_URLS");
	if (!servers || !*servers)
		return fail(error, "DEBUGINFOD_URLS names no server");
	/* libdebuginfod is loaded on demand: its libcurl and TLS library would triple our start-up
	 * time. */
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	if (!library)
		return fail(error, "its client is missing; install libdebuginfod1");
	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	int (*find)(void *, const void *, int, char **) =
		dlsym(library, "debuginfod_find_debuginfo");
	void (*end)(void *) = dlsym(library, "debuginfod_end");
	void *client = begin();
	if (!client)
		return fail(error, "its client did not start");

	char *path = NULL;
	int fd = find(client, g_bytes_get_data(build_id, NULL), (int)g_bytes_get_size(build_id),
		      &path);
	end(client);
	if (fd < 0)
		return fd == -ENOENT ? NULL : fail(error, g_strerror(-fd));
	close(fd);
	return path;
}
