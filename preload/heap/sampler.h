/* Chooses the allocations that are recorded. The inline part runs in every call of the allocator.
 */
#ifndef PRELOAD_HEAP_SAMPLER_H
#define PRELOAD_HEAP_SAMPLER_H

#include "preload/heap/records.h"

#pragma GCC visibility push(hidden)

enum {
	SITE_BITS = 14,
	BLOCKS_PER_SITE = 8,
};

/* How many blocks each call site has allocated, up to BLOCKS_PER_SITE. Sites may collide. */
extern uint8_t site_blocks[1 << SITE_BITS];

/*
 * The counter of the calling function's call site. The depth of the stack tells apart the callers
 * of a wrapper such as `operator new`, and the threads.
 */
#define CALL_SITE()                                                                                \
	(&site_blocks[heap_hash((uintptr_t)__builtin_return_address(0) +                           \
					(uintptr_t)__builtin_dwarf_cfa(),                          \
				SITE_BITS)])

/* For a replacement whose usual way fits into one cache line: to span two would cost a cycle. */
#define HOT __attribute__((aligned(64)))

/* A thread's way to its next sample, in bytes or in calls. */
struct countdown {
	uint64_t left;	   /* before the unit that is sampled */
	uint64_t rest;	   /* of the interval, after that unit */
	uint64_t interval; /* which holds exactly one sampled unit */
};

struct sampler {
	struct countdown bytes, calls;
	uint64_t random;
	uint32_t epoch;
	uint32_t weighed; /* calls of `sampler_weigh` */
};

/* intervals.c defines these three, for HEAP_SAMPLES only. */
extern __thread struct sampler sampler __attribute__((tls_model("initial-exec")));
extern const volatile uint32_t *sampler_epoch;
/* Counts an allocation, and returns whether it is a sample that the launcher wants. */
bool sampler_weigh(size_t size, struct heap_weight *bytes, struct heap_weight *calls);

static inline uint64_t ticks_of_us(uint64_t microseconds)
{
	return agent.shared->ticks_per_ms * microseconds / 1000;
}

/* Counts an allocation that needs no record. After false, `sampler_take` must follow. */
static inline bool sampler_passes(const uint8_t *site, size_t size)
{
	/* There is time for one test only, so HEAP_SAMPLES finds its origins among its samples. */
	if (!TAKES_SAMPLES)
		return likely(__atomic_load_n(site, __ATOMIC_RELAXED) >= BLOCKS_PER_SITE);
	if (unlikely(sampler.epoch != *sampler_epoch))
		return false;
	/* Each branch costs more than the arithmetic, so one tests all three signs. */
	uint64_t bytes = sampler.bytes.left - size, calls = sampler.calls.left - 1;
	if (unlikely((int64_t)(bytes | calls | size) < 0))
		return false;
	sampler.bytes.left = bytes;
	sampler.calls.left = calls;
	return true;
}

/* Records the block if it is due, and returns it. NULL counts for nothing. */
void *sampler_take(uint8_t *site, void *block, size_t size);
/* Makes every call site pass from now on. */
void sampler_skip_origins(void);

/* Changes with each allocation that the thread counts. */
static inline uint64_t sampler_position(void)
{
	return sampler.calls.left + ((uint64_t)sampler.weighed << 49);
}

/* The value of `call`, which allocates `size` bytes, perhaps by another function that we replace.
 */
#define COUNTED_ONCE(size, call)                                                                   \
	({                                                                                         \
		uint64_t before = sampler_position();                                              \
		void *made = (call);                                                               \
		uint8_t *site = CALL_SITE();                                                       \
		!made || sampler_position() != before || sampler_passes(site, size)                \
			? made                                                                     \
			: sampler_take(site, made, size);                                          \
	})

#pragma GCC visibility pop

#endif
