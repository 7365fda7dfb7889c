#include "hooks/coroutines.h"

#include <string.h>

/* gcc's and clang's suffixes. */
static void add_if_body(void *bodies, const struct function *function)
{
	const char *suffix = strrchr(function->linkage_name, '.');
	if (suffix && (g_str_equal(suffix, ".actor") || g_str_equal(suffix, ".resume")))
		g_array_append_vals(bodies, function, 1);
}

GArray *coroutine_bodies(struct module *module)
{
	GArray *bodies = g_array_new(false, false, sizeof(struct function));
	module_each_function(module, add_if_body, bodies);
	return bodies;
}

/* A body is NAME.SUFFIX, or else gcc has given it one parameter, of the type NAME.Frame. */
const struct function *coroutine_body_of(const GArray *bodies, const char *linkage_name)
{
	if (!bodies->len)
		return NULL;
	g_autofree char *name = g_strndup(linkage_name, strcspn(linkage_name, ".@"));
	g_autofree char *start = g_strconcat(name, ".", NULL);
	g_autofree char *frame =
		g_strdup_printf("%zu%s.Frame", strlen(name) + strlen(".Frame"), name);
	for (guint i = 0; i < bodies->len; i++) {
		const struct function *body = &g_array_index(bodies, struct function, i);
		if (g_str_has_prefix(body->linkage_name, start) ||
		    strstr(body->linkage_name, frame))
			return body;
	}
	return NULL;
}
