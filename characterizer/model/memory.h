/*
 * The memory model sees every access, for the footprint, the sharing and the traffic to DRAM. Most
 * accesses are already recorded in their line's record, and need no more work.
 */
#ifndef CHARACTERIZER_MODEL_MEMORY_H
#define CHARACTERIZER_MODEL_MEMORY_H

#include "characterizer/model/block.h"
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

/* What `memory_access_cluster` leaves to others. The address is that of the first byte. */
void memory_access_straddler(Addr address, struct cluster *cluster, const struct path *path);
void memory_access_cluster_slowly(Addr address, struct cluster *cluster, const struct path *path);

/* Stamps the line, and returns its record, if the cluster's use of it needs nothing more. */
static inline struct line *memory_ready_line(uint64_t number, const struct cluster *cluster)
{
	const struct shortcut *shortcut = shadow_shortcut(&lines, number);
	struct line *line = (struct line *)shortcut->origin + number;
	if (UNLIKELY(!shortcut_leads_to(shortcut, number) || (cluster->needs & ~line->state)))
		return NULL;
	line->stamp = lru.now;
	return line;
}

static inline bool memory_note_in_one_line(Addr address, struct cluster *cluster)
{
	struct line *line = memory_ready_line(address >> LINE_SHIFT, cluster);
	if (!line)
		return false;
	unsigned offset = address % LINE_BYTES;
	uint64_t known = line->known[cluster->use];
	/* Bytes beyond the line are shifted in as unknown. */
	if (LIKELY(!(cluster->bytes & ~(known >> offset))))
		return true;
	uint64_t bytes = cluster->bytes << offset;
	if (bytes >> offset != cluster->bytes || (line->state & LINE_SHARED))
		return false;
	line_note(line, bytes, cluster->use);
	return true;
}

static inline void memory_access_cluster(Addr word, struct cluster *cluster,
					 const struct path *path)
{
	/* Frames of the stack, and much else, lie where they lay the last time. */
	if (word == cluster->noted)
		return;
	cluster->noted = word;
	Addr address = word + cluster->low;
	if (UNLIKELY(cluster->straddles))
		memory_access_straddler(address, cluster, path);
	else if (UNLIKELY(!memory_note_in_one_line(address, cluster)))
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
