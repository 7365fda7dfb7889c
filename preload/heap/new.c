/*
 * Replaces C++'s `new` and `delete`, by their mangled names: jemalloc's and tcmalloc's do not call
 * malloc. Only HEAP_SAMPLES has them. An alignment or a std::nothrow_t is passed on in its
 * register.
 */
#include <string.h>

#include "preload/heap/sampler.h"
#include "preload/libc/interpose.h"

typedef void *new_function(size_t size, uintptr_t second, uintptr_t third);
typedef void delete_function(void *block, uintptr_t second, uintptr_t third);

/* The next definition of one `new`, in the member that fits what it has been seen to do. */
struct next_new {
	new_function *forwarding; /* it calls malloc or another `new`, which counts the block */
	new_function *allocating;
};

static inline __attribute__((always_inline)) void *watched_new(size_t size, uintptr_t second,
							       uintptr_t third,
							       struct next_new *next,
							       new_function *function)
{
	uint64_t before = sampler_position();
	void *block = function(size, second, third);
	if (!block)
		return NULL;
	bool forwards = sampler_position() != before;
	__atomic_store_n(forwards ? &next->forwarding : &next->allocating, function,
			 __ATOMIC_RELAXED);
	uint8_t *site = CALL_SITE();
	return forwards || sampler_passes(site, size) ? block : sampler_take(site, block, size);
}

/*
 * libstdc++'s usual `delete`s only jump to the plain one, and that to `free`. Each jump would bring
 * the call through us again, so we make those jumps ourselves. Their targets are looked up, because
 * the program may have its own, and -Bsymbolic-functions would bind a reference to ours.
 */
static delete_function *next_delete(const char *name)
{
	bool is_plain = strcmp(name, "_ZdlPv") == 0;
	bool is_usual = is_plain || strcmp(name, "_ZdlPvm") == 0 || strcmp(name, "_ZdaPv") == 0;
	if (is_usual && strstr(loader_next_library(name) ?: "", "/libstdc++.so"))
		return loader_function(is_plain ? "free" : "_ZdlPv");
	return loader_next_function(name);
}

/* The slow ways are functions apart, so that the usual ones need no stack frame. */
#define NEW(name)                                                                                  \
	EXPORTED new_function name;                                                                \
	static struct next_new next##name;                                                         \
	static __attribute__((noinline)) void *watched##name(size_t size, uintptr_t second,        \
							     uintptr_t third)                      \
	{                                                                                          \
		return watched_new(size, second, third, &next##name, NEXT(name));                  \
	}                                                                                          \
	void *name(size_t size, uintptr_t second, uintptr_t third)                                 \
	{                                                                                          \
		new_function *next = __atomic_load_n(&next##name.forwarding, __ATOMIC_RELAXED);    \
		if (next)                                                                          \
			return next(size, second, third);                                          \
		next = __atomic_load_n(&next##name.allocating, __ATOMIC_RELAXED);                  \
		if (likely(next && sampler_passes(NULL, size)))                                    \
			return next(size, second, third);                                          \
		return watched##name(size, second, third);                                         \
	}

#define DELETE(name)                                                                               \
	EXPORTED delete_function name;                                                             \
	static delete_function watched##name, *next##name = watched##name;                         \
	static __attribute__((noinline)) void watched##name(void *block, uintptr_t second,         \
							    uintptr_t third)                       \
	{                                                                                          \
		record_free(block);                                                                \
		if (next##name == watched##name)                                                   \
			__atomic_store_n(&next##name, next_delete(#name), __ATOMIC_RELAXED);       \
		next##name(block, second, third);                                                  \
	}                                                                                          \
	void name(void *block, uintptr_t second, uintptr_t third)                                  \
	{                                                                                          \
		if (unlikely(blocks_may_hold(block)))                                              \
			watched##name(block, second, third);                                       \
		else                                                                               \
			next##name(block, second, third);                                          \
	}

/* Each for one object and for an array. */
#define NEWS(parameters) NEW(_Znw##parameters) NEW(_Zna##parameters)
#define DELETES(parameters) DELETE(_Zdl##parameters) DELETE(_Zda##parameters)

NEWS(m)
NEWS(mRKSt9nothrow_t)
NEWS(mSt11align_val_t)
NEWS(mSt11align_val_tRKSt9nothrow_t)
DELETES(Pv)
DELETES(Pvm)
DELETES(PvRKSt9nothrow_t)
DELETES(PvSt11align_val_t)
DELETES(PvmSt11align_val_t)
DELETES(PvSt11align_val_tRKSt9nothrow_t)
