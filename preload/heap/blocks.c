#include "preload/heap/blocks.h"

/* A page of a table costs two faults, so the large one holds only what the small one cannot. */
enum {
	SMALL_BITS = 11,
	SMALL_PROBES = 4,
	LARGE_BITS = TAKES_SAMPLES ? 18 : 12,
	LARGE_PROBES = 32,
};

uint8_t block_filter[1 << BLOCK_FILTER_BITS];
uint32_t block_count;

/* Addresses are stored inverted, so that no garbage collector or leak checker follows them. */
static uintptr_t small_table[(1 << SMALL_BITS) + SMALL_PROBES];
static uintptr_t large_table[(1 << LARGE_BITS) + LARGE_PROBES];

static bool exchange_among(uintptr_t *places, int count, uintptr_t old, uintptr_t new)
{
	for (int i = 0; i < count; i++) {
		uintptr_t expected = old;
		if (__atomic_load_n(&places[i], __ATOMIC_RELAXED) == old &&
		    __atomic_compare_exchange_n(&places[i], &expected, new, false, __ATOMIC_RELAXED,
						__ATOMIC_RELAXED))
			return true;
	}
	return false;
}

/* A counter that has reached its limit stays there, since it has lost count. */
static void count_in_filter(const void *block, int change)
{
	uint8_t *counter = block_counter(block), old = __atomic_load_n(counter, __ATOMIC_RELAXED);
	while (old < UINT8_MAX && !__atomic_compare_exchange_n(counter, &old, old + change, true,
							       __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		;
}

/* Replaces `old` in one of the places where the block may be. */
static bool exchange(const void *block, uintptr_t old, uintptr_t new, int change)
{
	uintptr_t *small = &small_table[heap_hash((uintptr_t)block, SMALL_BITS)];
	uintptr_t *large = &large_table[heap_hash((uintptr_t)block, LARGE_BITS)];
	if (!exchange_among(small, SMALL_PROBES, old, new) &&
	    !exchange_among(large, LARGE_PROBES, old, new))
		return false;
	count_in_filter(block, change);
	__atomic_fetch_add(&block_count, change, __ATOMIC_RELAXED);
	return true;
}

bool blocks_add(const void *block)
{
	return exchange(block, 0, ~(uintptr_t)block, 1);
}

bool blocks_remove(const void *block)
{
	return exchange(block, ~(uintptr_t)block, 0, -1);
}
