/*
 * The memory model sees every access, for the footprint, the sharing and the traffic to DRAM. Most
 * accesses are already recorded in their line's record, and need no more work.
 */
#ifndef CHARACTERIZER_MODEL_MEMORY_H
#define CHARACTERIZER_MODEL_MEMORY_H

#include "characterizer/model/block.h"
#include "characterizer/model/counts.h"
#include "characterizer/model/lru.h"

/* An address of 0 stands for a masked access that did not happen. */
void memory_access(Addr address, const struct access *access, const struct path *path);
/* The same in a burst, where reuse distances and the use of lines are measured too. */
void memory_access_in_burst(Addr address, const struct access *access, const struct path *path);

/*
 * The cluster at so many words, upwards from this one and each a span from the next. Its bytes must
 * have no gap, and if it both reads and writes, it must do both to all of them.
 */
void memory_access_array(Addr word, size_t count, const struct cluster *cluster,
			 const struct path *path);

/* What `memory_access_cluster` leaves to it. The address is that of the first byte. */
void memory_access_cluster_slowly(Addr address, struct cluster *cluster, const struct path *path);

/* These two fail unless there is no more to do than stamp the lines and note the bytes. */
static inline bool memory_note_in_one_line(Addr address, const struct cluster *cluster)
{
	uint64_t number = address >> LINE_SHIFT;
	const struct shortcut *shortcut = shadow_shortcut(&lines, number);
	struct line *line = (struct line *)shortcut->origin + number;
	if (UNLIKELY(!shortcut_leads_to(shortcut, number) || !line_is_ready(line, cluster->needs)))
		return false;
	line->stamp = lru.now;
	unsigned offset = address % LINE_BYTES;
	/* Bytes beyond the line are shifted in as unknown. */
	if (LIKELY(!(cluster->bytes & ~(line->known[cluster->use] >> offset))))
		return true;
	uint64_t bytes = cluster->bytes << offset;
	if (bytes >> offset != cluster->bytes || (line->state & LINE_SHARED))
		return false;
	line_note(line, bytes, cluster->use);
	return true;
}

/* Unaligned accesses straddle at random, so this does not branch on whether one does. */
static inline bool memory_note_in_two_lines(Addr address, struct cluster *cluster)
{
	uint64_t number = address >> LINE_SHIFT, last = (address + cluster->span - 1) >> LINE_SHIFT;
	const struct shortcut *shortcut = shadow_shortcut(&lines, number);
	struct line *first = (struct line *)shortcut->origin + number;
	struct line *second = (struct line *)shortcut->origin + last;
	if (UNLIKELY(!shortcut_leads_to(shortcut, last) || !line_is_ready(first, cluster->needs) ||
		     !line_is_ready(second, cluster->needs)))
		return false;
	first->stamp = second->stamp = lru.now;
	unsigned offset = address % LINE_BYTES;
	if (UNLIKELY(~(first->known[cluster->use] & second->known[cluster->use]))) {
		uint64_t bytes = cluster->bytes << offset;
		uint64_t beyond = cluster->bytes >> 1 >> (LINE_BYTES - 1 - offset);
		if (!((first->state | second->state) & LINE_SHARED)) {
			line_note(first, bytes, cluster->use);
			line_note(second, beyond, cluster->use);
		} else if ((bytes & ~first->known[cluster->use]) |
			   (beyond & ~second->known[cluster->use])) {
			return false;
		}
	}
	uint64_t split = cluster_split_mask(cluster, offset);
	current->totals.counts[COUNT_LINE_ACCESSES] += cluster->layers & split;
	cluster->noted |= split;
	return true;
}

__attribute__((always_inline)) static inline void
memory_access_cluster(Addr word, struct cluster *cluster, const struct path *path)
{
	/* Frames of the stack, and much else, lie where they lay the last time. */
	if (word == cluster->noted)
		return;
	cluster->noted = word;
	Addr address = word + cluster->low;
	if (UNLIKELY(cluster->straddles ? !memory_note_in_two_lines(address, cluster)
					: !memory_note_in_one_line(address, cluster)))
		memory_access_cluster_slowly(address, cluster, path);
}

/* Call it before each stretch of trace. */
void memory_tick(void);
/* Call it before accesses in a burst, unless the ones before were in a burst too. */
void memory_prepare_burst(void);
/* Closes the open lines, as another thread or a report needs. */
void memory_flush(void);
/* Starts again with cold caches and no footprint. */
void memory_clear(void);

#endif
