/* What the preloaded library's replacements for C library functions share. */
#ifndef PRELOAD_LIBC_INTERPOSE_H
#define PRELOAD_LIBC_INTERPOSE_H

#include <dlfcn.h>

#define EXPORTED __attribute__((visibility("default")))

/* The definition of `name` that ours hides, looked up on first use. */
#define NEXT(name)                                                                                 \
	({                                                                                         \
		static void *next_definition;                                                      \
		void *found = __atomic_load_n(&next_definition, __ATOMIC_RELAXED);                 \
		if (!found)                                                                        \
			__atomic_store_n(&next_definition, found = dlsym(RTLD_NEXT, #name),        \
					 __ATOMIC_RELAXED);                                        \
		(__typeof__(&(name)))found;                                                        \
	})

#endif
