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

/* Pages are scattered, or arrays a power of two apart would collide. Their lines stay together. */
static inline struct recent_line *recent_place(uint64_t number, size_t mask)
{
	return &recent_lines[(number + ((number >> 6) * GOLDEN_RATIO >> (64 - RECENT_SHIFT))) & mask];
}

/* An address of 0 stands for a masked access that did not happen. */
void memory_access(Addr address, const struct access *access, const struct path *path);
/* The same in a burst, where reuse distances and the use of lines are measured too. */
void memory_access_in_burst(Addr address, const struct access *access, const struct path *path);

void memory_access_cluster_slowly(Addr word, const struct cluster *cluster, const struct path *path);

/* Whether the bytes of a recent line could be noted without a look at anything else. */
static inline bool memory_note(struct recent_line *recent, uint64_t touched, uint64_t written)
{
	if (LIKELY(!((touched & ~recent->known[0]) | (written & ~recent->known[1]))))
		return true;
	if (UNLIKELY(recent->is_shared || !recent->known[written != 0]))
		return false;
	recent->known[0] |= touched;
	recent->known[1] |= written;
	return true;
}

/* The caller keeps `recent_mask` and the clock in registers. */
static inline void memory_access_cluster(Addr word, const struct cluster *cluster,
					 const struct path *path, size_t mask, uint32_t now)
{
	Addr address = word + cluster->low;
	struct recent_line *recent = recent_place(address >> LINE_SHIFT, mask);
	if (LIKELY(recent->number == (word + cluster->high) >> LINE_SHIFT)) {
		recent->stamp = now;
		if (LIKELY(memory_note(recent, cluster->touched << address % LINE_BYTES,
				       cluster->written << address % LINE_BYTES)))
			return;
	}
	memory_access_cluster_slowly(word, cluster, path);
}

/* Call it before each stretch of trace. */
void memory_tick(void);
/* Call it before a stretch in a burst, unless the one before was in that burst too. */
void memory_prepare_burst(void);
/* Empties the table of recent lines, as another thread or a report needs. */
void memory_flush(void);
/* Starts again with cold caches and no footprint. */
void memory_clear(void);

#endif
