/*
 * What dlsym and dladdr would tell, read from the loader's list for debuggers. Before glibc 2.34
 * those two are in libdl, which a target's root need not hold, and before 2.36 dlsym(RTLD_NEXT)
 * gives the oldest version of a function. Nothing here locks, allocates or sets errno.
 */
#ifndef PRELOAD_LIBC_LOADER_H
#define PRELOAD_LIBC_LOADER_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/*
 * The environment that the program started with, given a constructor's third argument. glibc passes
 * it there, and may not have set `environ` yet. musl passes nothing, and has set it.
 */
char **loader_environment(char **passed);

/* The path that this library was loaded from, or NULL. */
const char *loader_our_path(void);

/* The default version of a function, in the first library after this one that has it, or NULL. */
void *loader_next_function(const char *name);
/* The path of the library that has that function, or NULL. */
const char *loader_next_library(const char *name);
/* As `loader_next_function`, in the program and all its libraries. */
void *loader_function(const char *name);
/* Whether the program, or a library before this one, has that function. */
bool loader_is_overridden(const char *name);

#pragma GCC visibility pop

#endif
