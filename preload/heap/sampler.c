#include "preload/heap/sampler.h"

enum {
	/* Origins come at this rate in the long run, after a burst. */
	ORIGIN_GAP_US = 200,
	ORIGIN_BURST = 1024,
};

uint8_t site_blocks[1 << SITE_BITS];

/* A token bucket, half of which is kept for the sites that have had no block yet. */
static bool can_afford_origin(unsigned earlier_blocks)
{
	uint64_t *paid_until = &agent.shared->heap.origins_paid_until;
	uint64_t now = agent_now(), gap = ticks_of_us(ORIGIN_GAP_US);
	uint64_t paid = __atomic_load_n(paid_until, __ATOMIC_RELAXED);
	if (paid > now + gap * (earlier_blocks ? ORIGIN_BURST / 2 : ORIGIN_BURST))
		return false;
	__atomic_store_n(paid_until, (paid > now ? paid : now) + gap, __ATOMIC_RELAXED);
	return true;
}

void *sampler_take(uint8_t *site, void *block, size_t size)
{
	unsigned earlier = __atomic_load_n(site, __ATOMIC_RELAXED);
	if (earlier < BLOCKS_PER_SITE)
		__atomic_store_n(site, earlier + 1, __ATOMIC_RELAXED);
	if (!block || !records_are_read())
		return block;
	struct heap_weight bytes = { 0 }, calls = { 0 }, none = { 0 };
	if (TAKES_SAMPLES && sampler_weigh(size, &bytes, &calls))
		record_allocation(block, size, bytes, calls);
	else if (earlier < BLOCKS_PER_SITE && can_afford_origin(earlier))
		record_allocation(block, size, none, none);
	return block;
}

void sampler_skip_origins(void)
{
	for (size_t i = 0; i < sizeof site_blocks; i++)
		__atomic_store_n(&site_blocks[i], BLOCKS_PER_SITE, __ATOMIC_RELAXED);
}
