/*
 * The part of the agent that watches the allocator. It is built once for each enum heap_watch but
 * HEAP_UNWATCHED, which HEAP_WATCH names, and the plain library lacks it.
 */
#ifndef PRELOAD_HEAP_HEAP_H
#define PRELOAD_HEAP_HEAP_H

#include <stdint.h>

/* Call it on the main thread, once the agent has started. It is NULL in the plain library. */
void heap_start(uintptr_t stack_top) __attribute__((weak, visibility("hidden")));

#endif
