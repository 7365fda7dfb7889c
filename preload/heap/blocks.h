/* The set of blocks that the launcher knows of, and so must hear of when they are freed. */
#ifndef PRELOAD_HEAP_BLOCKS_H
#define PRELOAD_HEAP_BLOCKS_H

#include "preload/core/agent.h"

#pragma GCC visibility push(hidden)

enum {
	TAKES_SAMPLES = HEAP_WATCH == HEAP_SAMPLES, // NOLINT(misc-redundant-expression)
	BLOCK_FILTER_BITS = TAKES_SAMPLES ? 18 : 14,
};

/* A counting Bloom filter with one hash, so that `free` rules out most blocks with one load. */
extern uint8_t block_filter[1 << BLOCK_FILTER_BITS];
extern uint32_t block_count;

/* Multiplicative hashing, with a factor that fits into the instruction. */
static inline uint32_t heap_hash(uintptr_t key, unsigned bits)
{
	return (uint32_t)key * 0x9e3779b1U >> (32 - bits);
}

static inline bool blocks_may_hold(const void *block)
{
	return __atomic_load_n(&block_filter[heap_hash((uintptr_t)block, BLOCK_FILTER_BITS)],
			       __ATOMIC_RELAXED);
}

/* False if there is no room for it. */
bool blocks_add(const void *block);
/* False if it was not in the set. */
bool blocks_remove(const void *block);

#pragma GCC visibility pop

#endif
