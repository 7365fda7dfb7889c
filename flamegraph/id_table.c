#include "flamegraph/id_table.h"

#include <glib.h>

static void allocate(struct id_table *table, uint32_t size)
{
	table->slots = g_new0(struct id_slot, size);
	table->mask = size - 1;
}

void id_table_init(struct id_table *table)
{
	allocate(table, 64);
	table->used = 0;
}

void id_table_clear(struct id_table *table)
{
	g_free(table->slots);
}

static void grow(struct id_table *table)
{
	g_autofree struct id_slot *old = table->slots;
	uint32_t size = table->mask + 1;
	allocate(table, size * 2);
	for (uint32_t i = 0; i < size; i++) {
		if (!old[i].id)
			continue;
		struct id_slot *slot = id_table_first(table, old[i].hash);
		while (slot->id)
			slot = id_table_next(table, slot);
		*slot = old[i];
	}
}

void id_table_fill(struct id_table *table, struct id_slot *slot, uint32_t hash, uint32_t id)
{
	*slot = (struct id_slot){ hash, id };
	if (++table->used > table->mask / 4 * 3)
		grow(table);
}
