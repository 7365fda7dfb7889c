/* What the preloaded library's replacements for C library functions share. */
#ifndef PRELOAD_LIBC_INTERPOSE_H
#define PRELOAD_LIBC_INTERPOSE_H

#include "preload/libc/loader.h"

#define EXPORTED __attribute__((visibility("default")))

/*
 * The definition of `name` that ours hides, looked up on first use; NULL if there is none. It also
 * serves for what libc.so.6 lacks in glibc 2.17, such as the thread functions: to import one of
 * those would make the loader refuse the target there.
 */
#define NEXT(name)                                                                                 \
	({                                                                                         \
		static void *next_definition;                                                      \
		void *found = __atomic_load_n(&next_definition, __ATOMIC_RELAXED);                 \
		if (!found)                                                                        \
			__atomic_store_n(&next_definition, found = loader_next_function(#name),    \
					 __ATOMIC_RELAXED);                                        \
		(__typeof__(&(name)))found;                                                        \
	})

#endif
