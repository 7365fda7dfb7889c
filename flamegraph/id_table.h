/*
 * Finds an item's number by its hash; the caller keeps the items and compares them. GHashTable
 * would take an allocation per key and an indirect call per probe, for every frame of every stack.
 */
#ifndef FLAMEGRAPH_ID_TABLE_H
#define FLAMEGRAPH_ID_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Number 0 marks a free slot. */
struct id_slot {
	uint32_t hash, id;
};

struct id_table {
	struct id_slot *slots;
	uint32_t mask, used;
};

void id_table_init(struct id_table *table);
void id_table_clear(struct id_table *table);
/* Takes the free slot at which a search ended. Slots may move. */
void id_table_fill(struct id_table *table, struct id_slot *slot, uint32_t hash, uint32_t id);

static inline struct id_slot *id_table_first(const struct id_table *table, uint32_t hash)
{
	return &table->slots[hash & table->mask];
}

static inline struct id_slot *id_table_next(const struct id_table *table, struct id_slot *slot)
{
	return &table->slots[(slot - table->slots + 1) & table->mask];
}

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
	__uint128_t product = (__uint128_t)(hash ^ word) * 0x9e3779b97f4a7c15U;
	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint32_t hash_bytes(const char *bytes, size_t length)
{
	uint64_t hash = hash_mix(0, length), word = 0;
	if (length < sizeof(word)) {
		for (size_t i = 0; i < length; i++)
			word = word << 8 | (uint8_t)bytes[i];
		return hash_mix(hash, word);
	}
	const char *last = bytes + length - sizeof(word);
	for (; bytes < last; bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = hash_mix(hash, word);
	}
	memcpy(&word, last, sizeof(word));
	return hash_mix(hash, word);
}

/*
 * An id_table with its items, which have one size and are numbered from 1. An item's key is its
 * first bytes, so the key must have no padding. Items move when the set grows.
 */
struct id_set {
	uint32_t item_size, key_size;
	uint32_t count;
	uint32_t indexed; /* items up to this number are in the table */
	char *items;
	struct id_table table;
};

/* An empty set whose key is the whole item, or the members before `first_value`. */
#define ID_SET(type) ((struct id_set){ sizeof(type), sizeof(type) })
#define ID_MAP(type, first_value) ((struct id_set){ sizeof(type), offsetof(type, first_value) })

/* Frees the set's memory, and leaves it empty and usable. */
void id_set_clear(struct id_set *set);
/* Lets the caller move items, or lower the count. The next search hashes them again. */
void id_set_drop_index(struct id_set *set);
/* The number of the item with this key, or 0. */
uint32_t id_set_find(struct id_set *set, const void *key);
/* The number of the item with this one's key; the item is added if there is none. */
uint32_t id_set_intern(struct id_set *set, const void *item);
/* Adds the item without a search. It is hashed only if the set is searched later. */
uint32_t id_set_append(struct id_set *set, const void *item);

static inline void *id_set_at(const struct id_set *set, uint32_t id)
{
	return set->items + (size_t)(id - 1) * set->item_size;
}

#endif
