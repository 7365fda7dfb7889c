/* Where a block of the target's heap was allocated. Only a run with origins or --heap knows. */
#ifndef METERS_HEAP_ORIGIN_H
#define METERS_HEAP_ORIGIN_H

#include "target/tasks.h"

struct heap_origin {
	uint64_t start, size;
	/* In the session's table of stacks. Its innermost frame is the allocator's caller. */
	uint32_t stack;
};

/*
 * Finds the block that held `address` at `time`. Call it from a meter's `sample` hook, with the
 * sample's time: a block is forgotten when it is freed. Only the first few blocks of each call site
 * are known, so false does not mean that the address is outside the heap.
 */
bool heap_origin_find(struct process *process, uint64_t address, uint64_t time,
		      struct heap_origin *origin);

#endif
