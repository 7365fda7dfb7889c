/* The set of blocks that the launcher knows of, and so must hear of when they are freed. */
#ifndef PRELOAD_HEAP_BLOCKS_H
#define PRELOAD_HEAP_BLOCKS_H

#include "preload/core/agent.h"

#pragma GCC visibility push(hidden)

enum {
	TAKES_SAMPLES = HEAP_WATCH == HEAP_SAMPLES, // NOLINT(misc-redundant-expression)
	BLOCK_FILTER_BITS = TAKES_SAMPLES ? 18 : 14,
	BLOCK_ALIGNMENT = 16,
};

/* A counting Bloom filter with one hash, so that `free` rules out most blocks with one load. */
extern uint8_t block_filter[1 << BLOCK_FILTER_BITS];
extern uint32_t block_count;

/* Multiplicative hashing, with a factor that fits into the instruction. */
static inline uint32_t heap_hash(uintptr_t key, unsigned bits)
{
	return (uint32_t)key * 0x9e3779b1U >> (32 - bits);
}

/*
 * Blocks that lie close have their counters close, so that a small heap touches little of the
 * filter. The factor's odd part spreads the blocks that are aligned alike.
 */
static inline uint8_t *block_counter(const void *block)
{
	const uint32_t shift = 32 - BLOCK_FILTER_BITS,
		       factor = (1U << shift) / BLOCK_ALIGNMENT + 101;
	return &block_filter[(uint32_t)(uintptr_t)block * factor >> shift];
}

static inline bool blocks_may_hold(const void *block)
{
	return *block_counter(block);
}

/* False if there is no room for it. */
bool blocks_add(const void *block);
/* False if it was not in the set. */
bool blocks_remove(const void *block);

#pragma GCC visibility pop

#endif
