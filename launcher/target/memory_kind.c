#include "target/memory_kind.h"

#include "target/proc.h"

enum {
	LARGEST_STACK_GUARD = 64 << 10
};

/* The C library puts a small guard right below each stack that it makes. */
static bool follows_guard(const struct mapping *mapping, const struct mapping *before)
{
	return before && before->inaccessible && !*before->path && before->end == mapping->start &&
	       before->end - before->start <= LARGEST_STACK_GUARD;
}

static char *describe(const struct mapping *mapping, const struct mapping *before)
{
	const char *path = mapping->path;
	if (g_str_equal(path, "[stack]") || (!*path && follows_guard(mapping, before)))
		return g_strdup("a thread's stack");
	bool has_file = *path == '/' && !g_str_has_prefix(path, "/dev/zero") &&
			!g_str_has_prefix(path, "/anon_hugepage") &&
			!g_str_has_prefix(path, "/SYSV");
	if (!has_file)
		return g_strdup(mapping->shared ? "shared memory" : "the heap");
	int length = (int)(strlen(path) -
			   (g_str_has_suffix(path, " (deleted)") ? strlen(" (deleted)") : 0));
	return g_strdup_printf("%s %.*s", mapping->shared ? "shared memory" : "the data of", length,
			       path);
}

char *memory_kind_at(pid_t pid, uint64_t address)
{
	g_autoptr(GArray) mappings = proc_mappings(pid);
	for (guint i = 0; mappings && i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		if (mapping->start <= address && address < mapping->end)
			return describe(mapping, i ? mapping - 1 : NULL);
	}
	return NULL;
}
