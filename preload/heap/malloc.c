/* Replaces malloc and its kin. Every call goes on to the allocator that the program would have had.
 */
#include <malloc.h>
#include <stdlib.h>

#include "preload/heap/sampler.h"
#include "preload/libc/interpose.h"

static void *first_malloc(size_t size);
static void first_free(void *block);

/* These two start as stubs, which saves their callers the test that NEXT makes. */
static void *(*next_malloc)(size_t size) = first_malloc;
static void (*next_free)(void *block) = first_free;

/*
 * jemalloc's blocks may be freed by sdallocx, unseen, which would leave their origins stale. And a
 * sanitizer reads its caller's address, so each call must reach it by a jump.
 */
static void find_allocator(void)
{
	static bool found;
	if (__atomic_load_n(&found, __ATOMIC_ACQUIRE))
		return;
	if (loader_next_function("sdallocx") || loader_next_function("__sanitizer_get_ownership"))
		sampler_skip_origins();
	__atomic_store_n(&next_malloc, NEXT(malloc), __ATOMIC_RELAXED);
	__atomic_store_n(&next_free, NEXT(free), __ATOMIC_RELAXED);
	__atomic_store_n(&found, true, __ATOMIC_RELEASE);
}

static void *first_malloc(size_t size)
{
	find_allocator();
	return next_malloc(size);
}

static void first_free(void *block)
{
	find_allocator();
	next_free(block);
}

/* Apart from `malloc`, so that the usual way through that needs no stack frame. */
static __attribute__((noinline)) void *watched_malloc(size_t size, uint8_t *site)
{
	find_allocator();
	if (sampler_passes(site, size))
		return next_malloc(size);
	return sampler_take(site, next_malloc(size), size);
}

EXPORTED HOT void *malloc(size_t size)
{
	return sampler_passes(CALL_SITE(), size) ? next_malloc(size)
						 : watched_malloc(size, CALL_SITE());
}

static __attribute__((noinline)) void watched_free(void *block)
{
	record_free(block);
	next_free(block);
}

EXPORTED HOT void free(void *ptr)
{
	if (unlikely(blocks_may_hold(ptr)))
		watched_free(ptr);
	else
		next_free(ptr);
}

static inline bool origin_passes(const uint8_t *site)
{
	if (sampler_passes(site, 0))
		return true;
	find_allocator();
	return sampler_passes(site, 0);
}

/* Returns the value of `call`, which allocates `size` bytes. */
#define RETURN_WATCHED(size, call)                                                                 \
	if (TAKES_SAMPLES)                                                                         \
		return COUNTED_ONCE(size, call);                                                   \
	uint8_t *origin = CALL_SITE();                                                             \
	return origin_passes(origin) ? (call) : sampler_take(origin, call, size)

EXPORTED void *calloc(size_t nmemb, size_t size)
{
	RETURN_WATCHED(nmemb * size, NEXT(calloc)(nmemb, size));
}

/* It counts as a free and an allocation of the new size. */
EXPORTED void *realloc(void *ptr, size_t size)
{
	if (unlikely(blocks_may_hold(ptr)))
		record_free(ptr);
	RETURN_WATCHED(size, NEXT(realloc)(ptr, size));
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
	RETURN_WATCHED(size, NEXT(aligned_alloc)(alignment, size));
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
	RETURN_WATCHED(size, NEXT(memalign)(alignment, size));
}

EXPORTED void *valloc(size_t size)
{
	RETURN_WATCHED(size, NEXT(valloc)(size));
}

EXPORTED void *pvalloc(size_t size)
{
	RETURN_WATCHED(size, NEXT(pvalloc)(size));
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	if (TAKES_SAMPLES) {
		int failure;
		COUNTED_ONCE(size, (failure = NEXT(posix_memalign)(memptr, alignment, size))
					   ? NULL
					   : *memptr);
		return failure;
	}
	uint8_t *origin = CALL_SITE();
	if (origin_passes(origin))
		return NEXT(posix_memalign)(memptr, alignment, size);
	int failure = NEXT(posix_memalign)(memptr, alignment, size);
	sampler_take(origin, failure ? NULL : *memptr, size);
	return failure;
}
