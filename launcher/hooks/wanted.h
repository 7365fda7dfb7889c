/* The hooks that one binary should get. */
#ifndef HOOKS_WANTED_H
#define HOOKS_WANTED_H

#include "hooks/patch.h"

struct wanted_hook {
	const struct patch *patch;
	uint32_t roles;
	uint64_t helper; /* the file's own address */
};

/* An array of struct wanted_hook, one for each function. */
GArray *wanted_new(void);

/* Fails, calling the function `name`, unless each entry of it can be hooked. */
bool wanted_add(GArray *hooks, struct binary *binary, uint64_t address, uint32_t roles,
		const char *name, GError **error);

/* The markers that the binary defines itself. */
bool wanted_add_markers(GArray *hooks, struct binary *binary, GError **error);
/* Says so if calls of those may be missed; or NULL. Free it with g_free. */
char *wanted_marker_warning(const GArray *hooks, const struct binary *binary);

/* Those of the roles that the binary has a function for, if it is the C library or its loader. */
void wanted_add_runtime(GArray *hooks, struct binary *binary, uint32_t roles);

/* The start and the end of each thread, in a static glibc program that has threads. */
void wanted_add_thread_edges(GArray *hooks, struct binary *binary);
bool wanted_has_thread_edges(const struct binary *binary);

/*
 * For --function: makes sure that the binary's unwinder, if it has one, gets past the stubs. One
 * that cannot be recognised matters only if the binary `has_function`.
 */
bool wanted_add_unwinder(GArray *hooks, struct binary *binary, bool agent_is_injected,
			 bool has_function, GError **error);

#endif
