/*
 * The part of the agent that watches the allocator. It is built once for each enum heap_watch but
 * HEAP_UNWATCHED, which HEAP_WATCH names, and the plain library lacks it.
 */
#ifndef PRELOAD_HEAP_HEAP_H
#define PRELOAD_HEAP_HEAP_H

#include <stdbool.h>
#include <stdint.h>

/* Call it on the main thread, once the agent has started. It is NULL in the plain library. */
void heap_start(uintptr_t stack_top) __attribute__((weak, visibility("hidden")));
/* Whether the segment of records starts at this address. It is NULL there too. */
bool heap_records_start_at(uintptr_t address) __attribute__((weak, visibility("hidden")));

/* After a dlclose, which may have unloaded the next `new`. Null in a library that has no `new`. */
void new_forget_definitions(void) __attribute__((weak, visibility("hidden")));

#endif
