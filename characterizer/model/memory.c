#include "characterizer/model/memory.h"

#include "characterizer/base/channel.h"
#include "characterizer/model/lines.h"
#include "characterizer/model/stacks.h"

enum {
	/* Spatial locality is the use made of a line while a cache of this many holds it. */
	LOCALITY_LINES = 512,
	FETCH_SHIFT = 14,
	PREFETCH_LINES = 48,
	/* So few that their records are still in the processor's cache when they close. */
	MOST_OPEN = 1 << 16,
};

/*
 * The lines that the current thread used last. Their stamps change freely, since the LRU order
 * leaves them out until they are closed, all at once.
 */
static struct line *open_lines[MOST_OPEN];
static struct shared_line *open_shared[MOST_OPEN];
static size_t open_count, open_limit;

/*
 * The last-level cache is fully associative and evicts the least recently used line, so it holds
 * just those whose stamp is at least this.
 */
static uint32_t horizon;
static uint64_t line_count;

/* The lines that were fetched, in the sense of LOCALITY_LINES, during the present burst. */
static struct fetch {
	uint64_t number;
	uint64_t used;
	uint64_t burst;
} fetches[1 << FETCH_SHIFT];
static uint64_t burst_number;

void memory_flush(void)
{
	for (size_t i = 0; i < open_count; i++) {
		struct line *line = open_lines[i];
		lru_count(line->stamp, 1);
		line->state &= ~LINE_OPEN;
		if (line->state & LINE_SHARED)
			line->shared = open_shared[i];
	}
	open_count = 0;
}

static inline void count_traffic(enum count_kind direction, unsigned bytes,
				 const struct access *access, const struct path *path)
{
	current->totals.counts[direction] += bytes;
	for (until_sample[WEIGHT_DRAM_BYTES] -= bytes;
	     UNLIKELY(until_sample[WEIGHT_DRAM_BYTES] < 0);)
		stacks_sample(WEIGHT_DRAM_BYTES, path->block->address + access->offset);
}

/* Returns its state, which the caller stores. */
static inline unsigned open_line(struct line *line, uint64_t number)
{
	if (UNLIKELY(open_count == open_limit))
		memory_flush();
	if (line->stamp) {
		lru_count(line->stamp, -1);
		if (line_owner(line) != current->totals.thread && !(line->state & LINE_SHARED))
			line_adopt(line);
	} else {
		current->totals.counts[COUNT_COLD_LINES]++;
		line_count++;
		line_set_owner(line, current->totals.thread);
	}
	if (UNLIKELY(lines_are_remembered))
		line_remember(line, number);
	if (line->state & LINE_SHARED) {
		open_shared[open_count] = line->shared;
		line_set_owner(line, open_count);
		line->known[USE_READ] = line->known[USE_WRITE] = 0;
	}
	open_lines[open_count++] = line;
	return LINE_OPEN |
	       (line->stamp < horizon ? line->state & ~(LINE_CACHED | LINE_DIRTY) : line->state);
}

/* Opens the line, and takes it through the cache. */
__attribute__((always_inline)) static inline void use_line(struct line *line, uint64_t number,
							   unsigned needs,
							   const struct access *access,
							   const struct path *path)
{
	unsigned state = line->state & LINE_OPEN ? line->state : open_line(line, number);
	line->stamp = lru.now;
	line->state = state | needs;
	if (needs & ~state & LINE_CACHED)
		count_traffic(COUNT_DRAM_READ, LINE_BYTES, access, path);
	/* The write-back is charged at once, to the code that makes it necessary. */
	if (needs & ~state & LINE_DIRTY)
		count_traffic(COUNT_DRAM_WRITTEN, LINE_BYTES, access, path);
}

__attribute__((always_inline)) static inline void access_line(struct line *line, uint64_t number,
							      uint64_t bytes,
							      const struct access *access,
							      const struct path *path)
{
	use_line(line, number, access->is_streaming ? LINE_OPEN : line_needs(access->is_write),
		 access, path);
	/* A streaming store goes straight to DRAM, and takes its line out of the cache. */
	if (access->is_streaming) {
		count_traffic(COUNT_DRAM_WRITTEN, count_bytes(bytes), access, path);
		line->state &= ~(LINE_CACHED | LINE_DIRTY);
	}
	if ((line->state & LINE_SHARED) && (bytes & ~line->known[access->is_write]))
		line_share(open_shared[line_owner(line)], number, bytes, access->is_write,
			   path->block->address + access->offset);
	line_note(line, bytes, access->is_write);
}

static void find_horizon(void)
{
	if (line_count > settings.cache_lines)
		horizon = lru_horizon(settings.cache_lines - open_count);
}

static inline void tick(void)
{
	if (UNLIKELY(lru.now == lru.capacity)) {
		memory_flush();
		uint32_t *renumbered = lru_renumber(line_count);
		lines_restamp(renumbered);
		VG_(free)(renumbered);
		find_horizon();
	}
	lru.now++;
}

void memory_tick(void)
{
	find_horizon();
	tick();
}

static void follow_use(uint64_t number, uint64_t bytes, bool is_fetched)
{
	struct sampled *sampled = &current->totals.sampled;
	struct fetch *fetch = &fetches[number * GOLDEN_RATIO >> (64 - FETCH_SHIFT)];
	if (is_fetched) {
		*fetch = (struct fetch){ .number = number, .burst = burst_number };
		sampled->lines_fetched += current->burst_weight;
	}
	if (fetch->number == number && fetch->burst == burst_number && (bytes & ~fetch->used)) {
		sampled->bytes_used += current->burst_weight * count_bytes(bytes & ~fetch->used);
		fetch->used |= bytes;
	}
}

/* No line stays open in a burst, so that the LRU order is whole. */
static inline void access_line_in_burst(uint64_t number, uint64_t bytes,
					const struct access *access, const struct path *path)
{
	struct line *line = line_numbered(number);
	uint32_t distance = line->stamp ? lru_distance(line->stamp) : UINT32_MAX;
	if (line->stamp)
		current->totals.sampled.reuses[reuse_bin(distance)] += current->burst_weight;
	follow_use(number, bytes, distance >= LOCALITY_LINES);
	tick();
	access_line(line, number, bytes, access, path);
	memory_flush();
}

/* The counts took each access for one that happens, within one line. */
__attribute__((always_inline)) static inline void
access_lines(Addr address, const struct access *access, const struct path *path, bool in_burst)
{
	uint64_t *counts = current->totals.counts;
	if (!address) {
		counts[access->is_write ? COUNT_BYTES_WRITTEN : COUNT_BYTES_READ] -= access->size;
		counts[COUNT_LINE_ACCESSES]--;
		return;
	}
	for (unsigned left = access->size;; counts[COUNT_LINE_ACCESSES]++) {
		unsigned offset = address % LINE_BYTES, size = VG_MIN(left, LINE_BYTES - offset);
		uint64_t bytes = ~(uint64_t)0 >> (LINE_BYTES - size) << offset;
		uint64_t number = address >> LINE_SHIFT;
		if (in_burst)
			access_line_in_burst(number, bytes, access, path);
		else
			access_line(line_numbered(number), number, bytes, access, path);
		address += size;
		left -= size;
		if (!left)
			return;
	}
}

void memory_access(Addr address, const struct access *access, const struct path *path)
{
	access_lines(address, access, path, false);
}

/* Fails where other threads' view of the line changes, which depends on each single access. */
__attribute__((always_inline)) static inline bool access_together(uint64_t number, uint64_t bytes,
								  const struct cluster *cluster,
								  const struct path *path)
{
	struct line *line = line_numbered(number);
	use_line(line, number, cluster->needs, &path->block->accesses[cluster->first], path);
	if (line->state & LINE_SHARED)
		return !(bytes & ~line->known[cluster->use]);
	line_note(line, bytes, cluster->use);
	return true;
}

__attribute__((noinline)) static void access_each(Addr word, const struct cluster *cluster,
						  const struct path *path)
{
	for (const struct access *access = &path->block->accesses[cluster->first];;
	     access += access->next) {
		access_lines(word + access->displacement, access, path, false);
		if (!access->next)
			return;
	}
}

void memory_access_cluster_slowly(Addr address, struct cluster *cluster, const struct path *path)
{
	unsigned offset = address % LINE_BYTES, rest = LINE_BYTES - offset;
	uint64_t number = address >> LINE_SHIFT, beyond = cluster->bytes >> 1 >> (rest - 1);
	unsigned splits = cluster_splits(cluster, rest - 1);
	bool is_plain = cluster->needs != LINE_NEVER && address;
	/* These change the counts each time. */
	if (splits || !is_plain)
		cluster->noted = NOT_NOTED;
	cluster->straddles |= beyond != 0;
	if (is_plain && access_together(number, cluster->bytes << offset, cluster, path) &&
	    (!beyond || access_together(number + 1, beyond, cluster, path)))
		current->totals.counts[COUNT_LINE_ACCESSES] += splits;
	else
		access_each(address - cluster->low, cluster, path);
}

/* How many of the accesses in so many bytes of clusters are split between two lines. */
static uint32_t splits_in_array(Addr start, uint32_t length, const struct cluster *cluster)
{
	uint32_t splits = 0, end = LINE_BYTES - 1 - start % LINE_BYTES;
	/* The lines' ends come back to the same byte of the cluster. */
	uint32_t period = cluster->span >> __builtin_ctz(cluster->span);
	for (uint32_t i = 0; i < period && end < length; i++, end += LINE_BYTES)
		splits += cluster_splits(cluster, end % cluster->span) *
			  (1 + (length - 1 - end) / (period * LINE_BYTES));
	return splits;
}

static void access_range(Addr address, uint32_t length, const struct access *access,
			 const struct path *path)
{
	uint64_t last = (address + length - 1) >> LINE_SHIFT,
		 bytes = ~(uint64_t)0 << address % LINE_BYTES;
	for (uint64_t number = address >> LINE_SHIFT; number <= last;
	     number++, bytes = ~(uint64_t)0) {
		if (number == last)
			bytes &= ~(uint64_t)0 >> -(address + length) % LINE_BYTES;
		struct line *line = line_numbered(number);
		__builtin_prefetch(line + PREFETCH_LINES, 1);
		access_line(line, number, bytes, access, path);
	}
}

void memory_access_array(Addr word, size_t count, const struct cluster *cluster,
			 const struct path *path)
{
	const struct access *access = &path->block->accesses[cluster->first];
	Addr start = word + cluster->low;
	uint32_t length = count * cluster->span;
	current->totals.counts[COUNT_LINE_ACCESSES] += splits_in_array(start, length, cluster);
	access_range(start, length, access, path);
	if (access->is_write == cluster->use)
		return;
	while (!access->is_write)
		access += access->next;
	access_range(start, length, access, path);
}

void memory_access_in_burst(Addr address, const struct access *access, const struct path *path)
{
	access_lines(address, access, path, true);
}

void memory_prepare_burst(void)
{
	memory_flush();
	burst_number++;
}

void memory_clear(void)
{
	/* An open line is taken to be in the cache, so that must hold them all. */
	open_limit = VG_MIN(MOST_OPEN, settings.cache_lines / 2 + 1);
	open_count = line_count = 0;
	horizon = 1;
	burst_number++;
	lines_clear();
	lru_clear();
}
