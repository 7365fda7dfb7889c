/* A sparse array with a record for each piece of the target's memory. */
#ifndef CHARACTERIZER_BASE_SHADOW_H
#define CHARACTERIZER_BASE_SHADOW_H

#include "characterizer/base/table.h"

enum {
	CHUNK_RECORDS = 256
};

struct chunk {
	struct key key; /* the major half is its first index */
	char *records;
};

struct shadow {
	size_t record_size;
	struct table chunks;
	struct slab *slabs;
	size_t slab_left;
	/* Spares a few streams the table. */
	struct chunk latest[64];
};

#define SHADOW_OF(type)                                                                            \
	{                                                                                          \
		.record_size = sizeof(type), .chunks = TABLE_OF(struct chunk)                      \
	}

struct chunk shadow_find_chunk(struct shadow *shadow, uint64_t first_index);

/* Records start as zeros, and stay where they are. */
static inline void *shadow_record(struct shadow *shadow, uint64_t index)
{
	uint64_t first = index - index % CHUNK_RECORDS;
	struct chunk *chunk = &shadow->latest[first / CHUNK_RECORDS * GOLDEN_RATIO >> 58];
	if (chunk->key.major != first || !chunk->records)
		*chunk = shadow_find_chunk(shadow, first);
	return chunk->records + index % CHUNK_RECORDS * shadow->record_size;
}

/* Zeros that last as long as the records. */
void *shadow_allocate(struct shadow *shadow, size_t size);
void shadow_clear(struct shadow *shadow);

#endif
