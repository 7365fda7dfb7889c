/*
 * While Python names its functions, each call takes C stack, and recursion ends at a few thousand
 * calls whatever sys.setrecursionlimit allows. This keeps such programs running as they do alone.
 */
#ifndef PRELOAD_LIBC_PYTHON_RECURSION_H
#define PRELOAD_LIBC_PYTHON_RECURSION_H

#include <stdbool.h>

/* False of the first releases of 3.12, which then fall short even of the default limit. */
bool python_reaches_default_depth(void);
/* Before Python starts: makes it stop naming functions once the program raises its limit. */
void python_guard_recursion(void);

#endif
