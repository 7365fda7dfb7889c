#include "runtimes/runtimes.h"

#include <fnmatch.h>

#define POINT_TO(name) &name##_runtime,
const struct runtime *const runtimes[] = { RUNTIMES(POINT_TO) NULL };

bool name_matches(const char *name, const char *const *patterns)
{
	for (; patterns && *patterns; patterns++) {
		if ((**patterns == '*' || **patterns == *name) &&
		    (g_str_equal(*patterns, name) ||
		     (strchr(*patterns, '*') && fnmatch(*patterns, name, 0) == 0)))
			return true;
	}
	return false;
}

bool runtimes_read_name(const char *text, struct jit_name *name)
{
	for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
		if ((*runtime)->read_name && (*runtime)->read_name(text, name))
			return true;
	}
	return false;
}

const struct runtime *runtime_of_dispatch(const char *function)
{
	const struct runtime *const *runtime = runtimes;
	while (*runtime && !name_matches(function, (*runtime)->dispatch))
		runtime++;
	return *runtime;
}

bool runtimes_is_helper_thread(const char *name)
{
	const struct runtime *const *runtime = runtimes;
	while (*runtime && !name_matches(name, (*runtime)->helper_threads))
		runtime++;
	return *runtime;
}

static const char *last_part(const char *path, const char *end)
{
	const char *slash = memrchr(path, '/', end - path);
	return slash ? slash + 1 : path;
}

const char *runtime_helper_at(struct symbolizer *symbolizer, location_t location)
{
	struct address_node node;
	const char *path = symbolizer_address_of(location, &node).path;
	for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
		if (!(*runtime)->helper_roots ||
		    !name_matches(last_part(path, strchr(path, 0)), (*runtime)->modules))
			continue;
		struct function function = { 0 };
		module_function_at(symbolizer_module_of(symbolizer, location), node.address,
				   &function);
		if (name_matches(function.linkage_name ?: "", (*runtime)->helper_roots))
			return *(*runtime)->helper_threads;
	}
	return NULL;
}

char *script_function_name(const char *function, const char *path, const char *common_name)
{
	const char *file =
		g_str_has_prefix(path, "node:") ? path : last_part(path, strchr(path, 0));
	if (file > path && g_str_has_prefix(file, common_name))
		file = last_part(path, file - 1);
	return g_strdup_printf("%s (%s)", function, file);
}
