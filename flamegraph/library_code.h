/*
 * Library code is what every program stands on, and its author does not change: the kernel, the C
 * library, allocators, language and threading runtimes, and what their headers put into the
 * program. Any other shared library, such as a database's engine, is the user's own code.
 */
#ifndef FLAMEGRAPH_LIBRARY_CODE_H
#define FLAMEGRAPH_LIBRARY_CODE_H

#include <stdbool.h>

#include "flamegraph/frame.h"

bool module_is_c_library(const char *path);
bool module_is_library(const char *path);
/*
 * For a frame whose module is no library or is not known. With `may_be_c_library`, as in a static
 * program, a function without source that has the name of one in the C library counts too.
 */
bool frame_is_library(const struct frame *frame, bool may_be_c_library);

/* A wrapper such as xmalloc or sqlite3MutexAlloc, which says nothing of what the memory is for. */
bool name_is_allocators(const char *name);

#endif
