/*
 * What the agent tells the launcher of the target's heap. The records have a System V segment of
 * their own, which only the runs that watch the allocator make:
 *
 *	uint32_t[HEAP_RECORDS]	each record's enum entry_state
 *	struct heap_record[]	`heap_record_size` apart
 */
#ifndef PRELOAD_HEAP_RECORDS_H
#define PRELOAD_HEAP_RECORDS_H

#include <stddef.h>
#include <stdint.h>

/* Each has its own build of the preloaded library, so a run pays only for what it uses. */
enum heap_watch {
	HEAP_UNWATCHED,
	HEAP_ORIGINS, /* the first few blocks of each call site */
	HEAP_SAMPLES, /* a sample of all allocations */
};

/* A member of struct shared. */
struct heap_control {
	uint32_t watch;
	int32_t segment;
	uint32_t epoch;	   /* the launcher raises it to make sampling start afresh */
	uint32_t failures; /* processes that could not attach the segment, and lost records */
	uint64_t origins_paid_until; /* the rate limit of origins, for all processes together */
};

enum {
	HEAP_RECORDS = 1024,
};

enum heap_event {
	HEAP_PROGRAM_STARTED,
	HEAP_ALLOCATED,
	HEAP_ALLOCATED_UNTRACKED, /* no HEAP_FREED will follow */
	HEAP_FREED,
};

/* An allocation stands for `weight` bytes or calls. One in `interval` of them is being sampled. */
struct heap_weight {
	uint64_t weight;
	uint64_t interval;
};

struct heap_record {
	uint32_t event;
	int32_t pid;
	int32_t tid;
	uint64_t time;
	uint64_t address;
	/* The rest is set only for an allocation. */
	uint64_t size;
	struct heap_weight bytes, calls;
	uint64_t pc;
	uint64_t registers[32]; /* by DWARF number; only those that a call preserves */
	uint64_t stack_size;
	uint8_t stack[]; /* from the stack pointer up */
};

/* An origin needs only the nearest callers, and each page of records costs the target a fault. */
static inline size_t heap_record_size(enum heap_watch watch)
{
	return watch == HEAP_SAMPLES ? 64 << 10 : 2 << 10;
}

/* The offset of record HEAP_RECORDS is the segment's size. */
static inline size_t heap_record_offset(enum heap_watch watch, unsigned entry)
{
	return HEAP_RECORDS * sizeof(uint32_t) + entry * heap_record_size(watch);
}

#endif
