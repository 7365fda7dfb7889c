/* Tells the launcher of allocations and frees. Nothing here locks, allocates or changes errno. */
#ifndef PRELOAD_HEAP_RECORDS_AGENT_H
#define PRELOAD_HEAP_RECORDS_AGENT_H

#include "preload/heap/blocks.h"

#pragma GCC visibility push(hidden)

/* Whether there is a launcher to tell. */
bool records_are_read(void);
/* Without weights, the block is only an origin, and is dropped if the launcher is behind. */
void record_allocation(const void *block, size_t size, struct heap_weight bytes,
		       struct heap_weight calls);
/* Call it before the allocator has the block back, and can hand it to another thread. */
void record_free(const void *block);

#pragma GCC visibility pop

#endif
