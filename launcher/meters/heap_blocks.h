/* Reads the agent's records of the heap, and keeps each process's live blocks among them. */
#ifndef METERS_HEAP_BLOCKS_H
#define METERS_HEAP_BLOCKS_H

#include "meters/heap_origin.h"
#include "meters/samples.h"

struct heap_block {
	struct heap_origin origin;
	uint64_t time;
	struct heap_weight bytes, calls; /* both weights are 0 unless it is a sample */
	bool is_tracked;		 /* its free will be heard of */
	struct heap_holder *holder;	 /* for the listener; it starts as NULL */
	struct heap_blocks *owner;
};

struct heap_listener {
	/* A tracked block stays at its address until `freed`. */
	void (*allocated)(void *context, struct thread *thread, struct heap_block *block);
	/* Also comes when the block's program has ended. */
	void (*freed)(void *context, struct heap_block *block);
	void *context;
};

struct heap_blocks;

/* Call it before the target runs. NULL if the channel's `heap.watch` asks for no records. */
struct heap_blocks *heap_blocks_new(struct samples *samples);
void heap_blocks_free(struct heap_blocks *blocks);
/* A zeroed listener hears nothing. */
void heap_blocks_listen(struct heap_blocks *blocks, struct heap_listener listener);

/* Finds the new records, which are then taken in step with samples and mappings. NULL has none. */
void heap_blocks_find(struct heap_blocks *blocks);
void heap_blocks_take(struct heap_blocks *blocks, uint64_t until);

/* Drops the blocks of a program that has ended. */
void heap_blocks_drop(struct process *process);

#endif
