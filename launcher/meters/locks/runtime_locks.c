#include "meters/locks/runtime_locks.h"

enum {
	USER_FRAMES_READ = 14
};

static const struct runtime_lock *lock_of_frame(const char *path, const char *function,
						const char *callee)
{
	const char *module = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	for (const struct runtime *const *each = runtimes; *each; each++) {
		const struct runtime *runtime = *each;
		if (runtime->modules && !name_matches(module, runtime->modules))
			continue;
		for (const struct runtime_lock *lock = runtime->locks; lock && lock->name; lock++) {
			if (name_matches(function, lock->functions) ||
			    name_matches(callee, lock->callees))
				return lock;
		}
	}
	return NULL;
}

const struct runtime_lock *runtime_lock_at(struct symbolizer *symbolizer, const GArray *locations)
{
	const char *callee = "";
	for (guint i = 0, read = 0; i < locations->len && read < USER_FRAMES_READ; i++) {
		location_t location = g_array_index(locations, location_t, i);
		struct address_node node;
		struct function function = { 0 };
		const char *path = symbolizer_address_of(location, &node).path;
		if (*path == '[')
			continue;
		read++;
		module_function_at(symbolizer_module_of(symbolizer, location), node.address,
				   &function);
		const char *name = function.linkage_name ?: "";
		const struct runtime_lock *lock = lock_of_frame(path, name, callee);
		if (lock)
			return lock;
		callee = name;
	}
	return NULL;
}
