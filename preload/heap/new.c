/*
 * Replaces C++'s `new` and `delete`, by their mangled names: jemalloc's and tcmalloc's do not call
 * malloc. Only HEAP_SAMPLES has them. An alignment or a std::nothrow_t is passed on in its
 * register.
 */
#include "preload/heap/sampler.h"
#include "preload/libc/interpose.h"

#define NEW(name)                                                                                  \
	EXPORTED void *name(size_t size, uintptr_t second, uintptr_t third);                       \
	void *name(size_t size, uintptr_t second, uintptr_t third)                                 \
	{                                                                                          \
		return COUNTED_ONCE(size, NEXT(name)(size, second, third));                        \
	}

#define DELETE(name)                                                                               \
	EXPORTED void name(void *block, uintptr_t second, uintptr_t third);                        \
	void name(void *block, uintptr_t second, uintptr_t third)                                  \
	{                                                                                          \
		if (unlikely(blocks_may_hold(block)))                                              \
			record_free(block);                                                        \
		NEXT(name)(block, second, third);                                                  \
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
