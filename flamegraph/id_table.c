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

void id_set_clear(struct id_set *set)
{
	g_free(set->items);
	id_table_clear(&set->table);
	*set = (struct id_set){ set->item_size, set->key_size };
}

void id_set_drop_index(struct id_set *set)
{
	g_clear_pointer(&set->table.slots, g_free);
	set->indexed = 0;
}

uint32_t id_set_append(struct id_set *set, const void *item)
{
	/* The array is full whenever its count is a power of two. */
	if (!(set->count & (set->count - 1)))
		set->items =
			g_realloc_n(set->items, MAX(2 * (size_t)set->count, 1), set->item_size);
	memcpy(id_set_at(set, ++set->count), item, set->item_size);
	return set->count;
}

/* The slot that has the key, or the free one where it belongs. */
static struct id_slot *search(const struct id_set *set, const void *key, uint32_t *hash)
{
	*hash = hash_bytes(key, set->key_size);
	struct id_slot *slot = id_table_first(&set->table, *hash);
	while (slot->id &&
	       (slot->hash != *hash || memcmp(id_set_at(set, slot->id), key, set->key_size) != 0))
		slot = id_table_next(&set->table, slot);
	return slot;
}

static void index_appended(struct id_set *set)
{
	if (!set->table.slots)
		id_table_init(&set->table);
	while (set->indexed < set->count) {
		uint32_t hash, id = ++set->indexed;
		struct id_slot *slot = search(set, id_set_at(set, id), &hash);
		if (!slot->id)
			id_table_fill(&set->table, slot, hash, id);
	}
}

uint32_t id_set_find(struct id_set *set, const void *key)
{
	uint32_t hash;
	index_appended(set);
	return search(set, key, &hash)->id;
}

uint32_t id_set_intern(struct id_set *set, const void *item)
{
	uint32_t hash;
	index_appended(set);
	struct id_slot *slot = search(set, item, &hash);
	if (slot->id)
		return slot->id;
	set->indexed = id_set_append(set, item);
	id_table_fill(&set->table, slot, hash, set->count);
	return set->count;
}
