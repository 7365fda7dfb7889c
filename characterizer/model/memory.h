/*
 * Takes every access: for the footprint, the sharing and the traffic to DRAM. Most tell nothing
 * new, and stop at a direct-mapped table of the lines that the current thread used recently.
 */
#ifndef CHARACTERIZER_MODEL_MEMORY_H
#define CHARACTERIZER_MODEL_MEMORY_H

#include "characterizer/model/block.h"
#include "characterizer/model/lru.h"

enum {
	RECENT_SHIFT = 14,
	RECENT_LINES = 1 << RECENT_SHIFT,
};

struct recent_line {
	uint64_t number;
	uint64_t known[2]; /* bytes that it would tell nothing new to read; to write */
	uint32_t stamp;
	bool is_shared;
};

extern struct recent_line recent_lines[RECENT_LINES];
/* Leaves most of the table unused if the modelled cache is small. */
extern size_t recent_mask;

static inline struct recent_line *recent_place(uint64_t number, size_t mask)
{
	size_t offset = number * GOLDEN_RATIO >> (64 - RECENT_SHIFT - 5) & mask;
	return (struct recent_line *)((char *)recent_lines + offset);
}

/* An address of 0 stands for a masked access that did not happen. */
void memory_access_slowly(Addr address, const struct access *access, const struct path *path);

/* The caller keeps `recent_mask` and the clock in registers. */
static inline void memory_access(Addr address, const struct access *access, const struct path *path,
				 size_t mask, uint32_t now)
{
	struct recent_line *recent = recent_place(address >> LINE_SHIFT, mask);
	if (LIKELY(recent->number == (address + access->reach) >> LINE_SHIFT)) {
		uint64_t bytes = access->bytes << address % LINE_BYTES;
		uint64_t known = recent->known[access->is_write];
		recent->stamp = now;
		if (LIKELY(!(bytes & ~known)))
			return;
		if (LIKELY(known && !recent->is_shared)) {
			recent->known[0] |= bytes;
			recent->known[access->is_write] = known | bytes;
			return;
		}
	}
	memory_access_slowly(address, access, path);
}

/* The same in a burst, where reuse distances and the use of lines are measured too. */
void memory_access_in_burst(Addr address, const struct access *access, const struct path *path);

/* Call it before each stretch of trace. */
void memory_tick(void);
/* Call it before a stretch in a burst, unless the one before was in that burst too. */
void memory_prepare_burst(void);
/* Empties the table of recent lines, as another thread or a report needs. */
void memory_flush(void);
/* Starts again with cold caches and no footprint. */
void memory_clear(void);

#endif
