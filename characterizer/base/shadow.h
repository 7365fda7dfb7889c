/* A sparse array with a record for each piece of the target's memory. */
#ifndef CHARACTERIZER_BASE_SHADOW_H
#define CHARACTERIZER_BASE_SHADOW_H

#include "characterizer/base/table.h"

enum {
	CHUNK_RECORDS = 512,
	SHORTCUT_SHIFT = 13,
};

struct chunk {
	struct key key; /* the major half is its first index */
	char *records;
};

struct shortcut {
	uint64_t last_index; /* of a chunk, and so never 0 */
	uintptr_t origin;    /* where record 0 would lie, if the chunk reached down to it */
};

struct shadow {
	/* A direct-mapped cache of `chunks`. */
	struct shortcut shortcuts[1 << SHORTCUT_SHIFT];
	size_t record_size;
	struct table chunks;
	struct slab *slabs;
	size_t slab_left;
};

#define SHADOW_OF(type)                                                                            \
	{                                                                                          \
		.record_size = sizeof(type), .chunks = TABLE_OF(struct chunk)                      \
	}

static inline struct shortcut *shadow_shortcut(struct shadow *shadow, uint64_t index)
{
	/* Neighbours lie close, but neither they nor arrays a power of two apart collide. */
	uint64_t chunk = index / CHUNK_RECORDS;
	return &shadow->shortcuts[(chunk + (chunk >> (SHORTCUT_SHIFT - 2))) %
				  (1 << SHORTCUT_SHIFT)];
}

static inline bool shortcut_leads_to(const struct shortcut *shortcut, uint64_t index)
{
	return shortcut->last_index == (index | (CHUNK_RECORDS - 1));
}

void shadow_make_shortcut(struct shadow *shadow, uint64_t index);

/* The record is at that index from what this returns. Records start as zeros, and do not move. */
static inline void *shadow_origin(struct shadow *shadow, uint64_t index)
{
	const struct shortcut *shortcut = shadow_shortcut(shadow, index);
	if (UNLIKELY(!shortcut_leads_to(shortcut, index)))
		shadow_make_shortcut(shadow, index);
	return (void *)shortcut->origin;
}

/* Zeros that last as long as the records. */
void *shadow_allocate(struct shadow *shadow, size_t size);
void shadow_clear(struct shadow *shadow);

#endif
