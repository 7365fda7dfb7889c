#include "flamegraph/pools.h"

#include <glib.h>

static size_t stem_length(const char *name)
{
	size_t length = strlen(name);
	while (length > 1 && g_ascii_isdigit(name[length - 1]))
		length--;
	return length;
}

/* A number alone makes no pool: python3 is no pool's third thread. */
static bool is_in_pool(const struct weights *weights, const char *name)
{
	size_t stem = stem_length(name);
	for (uint32_t i = 1; i <= weights->threads.count; i++) {
		const struct profile_thread *other = weights_thread(weights, i);
		/* A group without a process has lost its numbers already. */
		bool is_numbered = stem_length(other->name) < strlen(other->name) || !other->pid;
		if (is_numbered && stem_length(other->name) == stem &&
		    strncmp(other->name, name, stem) == 0 && !g_str_equal(other->name, name))
			return true;
	}
	return false;
}

struct pool_name *weights_pool_names(const struct weights *weights)
{
	struct pool_name *names = g_new0(struct pool_name, weights->threads.count + 1);
	for (uint32_t i = 1; i <= weights->threads.count; i++) {
		const struct profile_thread *thread = weights_thread(weights, i);
		size_t stem = stem_length(thread->name);
		if ((thread->name[stem] || !thread->pid) && is_in_pool(weights, thread->name))
			g_snprintf(names[i].text, sizeof names[i].text, "%.*s*", (int)stem,
				   thread->name);
		else
			g_strlcpy(names[i].text, thread->name, sizeof names[i].text);
	}
	return names;
}
