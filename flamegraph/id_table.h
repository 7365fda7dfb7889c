/*
 * Finds an item's number by its hash; the caller keeps the items and compares them. GHashTable
 * would take an allocation per key and an indirect call per probe, for every frame of every stack.
 */
#ifndef FLAMEGRAPH_ID_TABLE_H
#define FLAMEGRAPH_ID_TABLE_H

#include <stdint.h>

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

#endif
