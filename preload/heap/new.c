/*
 * Replaces C++'s `new` and `delete`, by their mangled names: jemalloc's and tcmalloc's do not call
 * malloc. Only HEAP_SAMPLES has them. An alignment or a std::nothrow_t is passed on in its
 * register.
 */
#include <string.h>

#include "preload/heap/heap.h"
#include "preload/heap/sampler.h"
#include "preload/libc/interpose.h"

typedef void *new_function(size_t size, uintptr_t second, uintptr_t third);
typedef void delete_function(void *block, uintptr_t second, uintptr_t third);

/*
 * The next definition of one `new`. It is in one of the first two members if it always does the
 * same, and otherwise each call is watched: a program's own pool may call malloc only now and then.
 */
struct next_new {
	new_function *function;
	new_function *forwarding; /* it calls malloc or another `new`, which counts the block */
	new_function *allocating;
	bool is_known;
};

/* The other forms of `new` end in these. */
static bool has_own_new(void)
{
	return loader_is_overridden("_Znwm") || loader_is_overridden("_Znam") ||
	       loader_is_overridden("_ZnwmSt11align_val_t") ||
	       loader_is_overridden("_ZnamSt11align_val_t");
}

static bool comes_from(const char *name, const char *library)
{
	return strstr(loader_next_library(name) ?: "", library);
}

static bool has_passing_definitions;

/* The C++ runtime and the allocator stay loaded. A plugin with its own `new` may not. */
static void note_origin(const char *name)
{
	if (!comes_from(name, "/libstdc++.so") &&
	    loader_next_library(name) != loader_next_library("malloc"))
		__atomic_store_n(&has_passing_definitions, true, __ATOMIC_RELAXED);
}

/* That holds for a whole allocator, and for the C++ runtime unless it calls the program's `new`. */
static bool always_does_the_same(const char *name)
{
	if (loader_next_library(name) == loader_next_library("malloc"))
		return true;
	return (comes_from(name, "/libstdc++.so") || comes_from(name, "/libc++")) && !has_own_new();
}

static inline __attribute__((always_inline)) void *
watched_new(size_t size, uintptr_t second, uintptr_t third, struct next_new *next, const char *name)
{
	new_function *function = __atomic_load_n(&next->function, __ATOMIC_RELAXED);
	if (!function)
		__atomic_store_n(&next->function, function = loader_next_function(name),
				 __ATOMIC_RELAXED);
	uint64_t before = sampler_position();
	void *block = function(size, second, third);
	if (!block)
		return NULL;
	bool forwards = sampler_position() != before;
	if (unlikely(!__atomic_load_n(&next->is_known, __ATOMIC_RELAXED))) {
		note_origin(name);
		if (always_does_the_same(name))
			__atomic_store_n(forwards ? &next->forwarding : &next->allocating, function,
					 __ATOMIC_RELAXED);
		__atomic_store_n(&next->is_known, true, __ATOMIC_RELAXED);
	}
	uint8_t *site = CALL_SITE();
	return forwards || sampler_passes(site, size) ? block : sampler_take(site, block, size);
}

/*
 * libstdc++'s usual `delete`s only jump to the plain one, and that to `free`. Each jump would bring
 * the call through us again, so we make those jumps ourselves, and leave out our own functions.
 */
static delete_function *next_delete(const char *name)
{
	note_origin(name);
	bool is_plain = strcmp(name, "_ZdlPv") == 0;
	bool is_usual = is_plain || strcmp(name, "_ZdlPvm") == 0 || strcmp(name, "_ZdaPv") == 0;
	if (!is_usual || !comes_from(name, "/libstdc++.so"))
		return loader_next_function(name);
	if (!is_plain && !loader_is_overridden("_ZdlPv") && comes_from("_ZdlPv", "/libstdc++.so"))
		is_plain = true;
	const char *target = is_plain ? "free" : "_ZdlPv";
	return loader_is_overridden(target) ? loader_function(target)
					    : loader_next_function(target);
}

/* The slow ways are functions apart, so that the usual ones need no stack frame. */
#define NEW(name)                                                                                  \
	EXPORTED new_function name;                                                                \
	static struct next_new next##name;                                                         \
	static __attribute__((noinline)) void *watched##name(size_t size, uintptr_t second,        \
							     uintptr_t third)                      \
	{                                                                                          \
		return watched_new(size, second, third, &next##name, #name);                       \
	}                                                                                          \
	HOT void *name(size_t size, uintptr_t second, uintptr_t third)                             \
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
		delete_function *next = __atomic_load_n(&next##name, __ATOMIC_RELAXED);            \
		if (next == watched##name)                                                         \
			__atomic_store_n(&next##name, next = next_delete(#name),                   \
					 __ATOMIC_RELAXED);                                        \
		next(block, second, third);                                                        \
	}                                                                                          \
	HOT void name(void *block, uintptr_t second, uintptr_t third)                              \
	{                                                                                          \
		if (unlikely(blocks_may_hold(block)))                                              \
			watched##name(block, second, third);                                       \
		else                                                                               \
			next##name(block, second, third);                                          \
	}

/* Each for one object and for an array. */
#define BOTH(EACH, one, array, parameters) EACH(one##parameters) EACH(array##parameters)

// clang-format off
#define NEWS(EACH) \
	BOTH(EACH, _Znw, _Zna, m) \
	BOTH(EACH, _Znw, _Zna, mRKSt9nothrow_t) \
	BOTH(EACH, _Znw, _Zna, mSt11align_val_t) \
	BOTH(EACH, _Znw, _Zna, mSt11align_val_tRKSt9nothrow_t)
#define DELETES(EACH) \
	BOTH(EACH, _Zdl, _Zda, Pv) \
	BOTH(EACH, _Zdl, _Zda, Pvm) \
	BOTH(EACH, _Zdl, _Zda, PvRKSt9nothrow_t) \
	BOTH(EACH, _Zdl, _Zda, PvSt11align_val_t) \
	BOTH(EACH, _Zdl, _Zda, PvmSt11align_val_t) \
	BOTH(EACH, _Zdl, _Zda, PvSt11align_val_tRKSt9nothrow_t)
// clang-format on

NEWS(NEW)
DELETES(DELETE)

#define FORGET_NEW(name) next##name = (struct next_new){ 0 };
#define FORGET_DELETE(name) __atomic_store_n(&next##name, watched##name, __ATOMIC_RELAXED);

void new_forget_definitions(void)
{
	if (!__atomic_exchange_n(&has_passing_definitions, false, __ATOMIC_RELAXED))
		return;
	NEWS(FORGET_NEW)
	DELETES(FORGET_DELETE)
}
