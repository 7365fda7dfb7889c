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
	RECENT_SIZE_SHIFT = 5,
};

struct recent_line {
	uint64_t number;
	uint32_t stamp;
	bool is_shared;
	uint64_t known[2]; /* by enum use: the bytes for which that would tell nothing new */
};

extern struct recent_line recent_lines[RECENT_LINES];
/* For offsets in bytes. It leaves most of the table unused if the modelled cache is small. */
extern size_t recent_mask;

/*
 * Neighbouring lines lie 1.0557 places apart. That keeps them in order for the prefetcher, and
 * keeps arrays that are a power of two apart from colliding.
 */
static inline struct recent_line *recent_place(uint64_t number, size_t mask)
{
	const uint64_t step = 0x43910c8d016b0U;
	size_t offset = number * step >> (64 - RECENT_SHIFT - RECENT_SIZE_SHIFT) & mask;
	return (struct recent_line *)((char *)recent_lines + offset);
}

/* An address of 0 stands for a masked access that did not happen. */
void memory_access(Addr address, const struct access *access, const struct path *path);
/* The same in a burst, where reuse distances and the use of lines are measured too. */
void memory_access_in_burst(Addr address, const struct access *access, const struct path *path);

void memory_access_cluster_slowly(Addr address, const struct cluster *cluster,
				  const struct path *path);

/* Whether the bytes of a recent line could be noted without a look at anything else. */
static inline bool memory_note(struct recent_line *recent, uint64_t bytes, enum use use)
{
	uint64_t known = recent->known[use];
	if (UNLIKELY(recent->is_shared || !known))
		return !(bytes & ~known);
	recent->known[USE_READ] |= bytes;
	recent->known[use] = known | bytes;
	return true;
}

/* The caller keeps `recent_mask` and the clock in registers. */
static inline void memory_access_cluster(Addr word, const struct cluster *cluster,
					 const struct path *path, size_t mask, uint32_t now)
{
	Addr address = word + cluster->low;
	unsigned offset = address % LINE_BYTES;
	struct recent_line *recent = recent_place(address >> LINE_SHIFT, mask);
	if (LIKELY(recent->number == address >> LINE_SHIFT)) {
		recent->stamp = now;
		/* Bytes beyond the line are shifted in as unknown. */
		if (LIKELY(!(cluster->bytes & ~(recent->known[cluster->use] >> offset))))
			return;
		uint64_t bytes = cluster->bytes << offset;
		if (bytes >> offset == cluster->bytes && memory_note(recent, bytes, cluster->use))
			return;
	}
	memory_access_cluster_slowly(address, cluster, path);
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
