/*
 * The variables that make the dynamic loader load the agent. The launcher and the agent set them.
 */
#ifndef PRELOAD_VARIABLES_H
#define PRELOAD_VARIABLES_H

#include <string.h>

enum {
	MOST_LISTS = 3
};

/* An item that must be in a variable that is a colon-separated list. `text` is not terminated. */
struct list_item {
	const char *variable;
	const char *text;
	size_t length;
};

/* Returns how many there are for the library at `path`. LD_PRELOAD's comes first. */
static inline size_t preload_items(const char *path, struct list_item items[MOST_LISTS])
{
	/* AddressSanitizer refuses to start if another library comes before it. */
	static const char any_order[] = "verify_asan_link_order=0";
	/* The loader splits LD_PRELOAD at spaces, but not its search path. */
	const char *slash = strrchr(path, '/');
	const char *name = slash && strchr(path, ' ') ? slash + 1 : path;
	items[0] = (struct list_item){ "LD_PRELOAD", name, strlen(name) };
	items[1] = (struct list_item){ "ASAN_OPTIONS", any_order, strlen(any_order) };
	if (name == path)
		return 2;
	items[2] = (struct list_item){ "LD_LIBRARY_PATH", path, (size_t)(slash - path) };
	return 3;
}

#endif
