/* The state that any module keeps with a thread or a process, and that is freed with it. */
#ifndef TARGET_TASK_PARTS_H
#define TARGET_TASK_PARTS_H

#include <glib.h>

/* A module declares one of these as a static constant; its address is the key. */
struct part_type {
	size_t size;
	GDestroyNotify destroy;
};

struct task_part {
	const struct part_type *type;
	void *data;
};

struct task_parts {
	struct task_part *items;
	unsigned len;
};

/* NULL if nobody has asked for that part yet. */
static inline void *task_part_find(const struct task_parts *parts, const struct part_type *type)
{
	for (unsigned i = 0; i < parts->len; i++) {
		if (parts->items[i].type == type)
			return parts->items[i].data;
	}
	return NULL;
}

/* The part, zeroed when it is first asked for. */
static inline void *task_part(struct task_parts *parts, const struct part_type *type)
{
	void *data = task_part_find(parts, type);
	if (data)
		return data;
	parts->items = g_renew(struct task_part, parts->items, parts->len + 1);
	parts->items[parts->len] = (struct task_part){ type, g_malloc0(type->size) };
	return parts->items[parts->len++].data;
}

static inline void task_parts_clear(struct task_parts *parts)
{
	for (unsigned i = 0; i < parts->len; i++)
		parts->items[i].type->destroy(parts->items[i].data);
	g_free(parts->items);
	*parts = (struct task_parts){ 0 };
}

#endif
