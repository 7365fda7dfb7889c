#include "preload/heap/blocks.h"

enum {
	TABLE_BITS = TAKES_SAMPLES ? 18 : 12,
	PROBES = 32,
};

uint8_t block_filter[1 << BLOCK_FILTER_BITS];
uint32_t block_count;

/* Addresses are stored inverted, so that no garbage collector or leak checker follows them. */
static uintptr_t table[(1 << TABLE_BITS) + PROBES];

/* Replaces `old` in one of the places where the block may be. */
static bool exchange(const void *block, uintptr_t old, uintptr_t new, int change)
{
	uintptr_t *places = &table[heap_hash((uintptr_t)block, TABLE_BITS)];
	for (int i = 0; i < PROBES; i++) {
		uintptr_t expected = old;
		if (__atomic_load_n(&places[i], __ATOMIC_RELAXED) != old ||
		    !__atomic_compare_exchange_n(&places[i], &expected, new, false,
						 __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			continue;
		__atomic_fetch_add(&block_filter[heap_hash((uintptr_t)block, BLOCK_FILTER_BITS)],
				   change, __ATOMIC_RELAXED);
		__atomic_fetch_add(&block_count, change, __ATOMIC_RELAXED);
		return true;
	}
	return false;
}

bool blocks_add(const void *block)
{
	return exchange(block, 0, ~(uintptr_t)block, 1);
}

bool blocks_remove(const void *block)
{
	return exchange(block, ~(uintptr_t)block, 0, -1);
}
