#include "characterizer/model/memory.h"

#include "characterizer/base/channel.h"
#include "characterizer/model/lines.h"
#include "characterizer/model/stacks.h"

enum {
	/* Spatial locality is the use that is made of a line while a cache of this many holds it.
	 */
	LOCALITY_LINES = 512,
	FETCH_SHIFT = 14,
};

#define NO_LINE (~(uint64_t)0)

_Static_assert(sizeof(struct recent_line) == 1 << RECENT_SIZE_SHIFT, "for recent_place");

struct recent_line recent_lines[RECENT_LINES] __attribute__((aligned(64)));
size_t recent_mask;

static struct line *homes[RECENT_LINES];
static uint16_t occupied[RECENT_LINES];
static size_t occupied_count;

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

static inline void write_home(const struct recent_line *recent)
{
	struct line *line = homes[recent - recent_lines];
	lru_restamp(&line->stamp, recent->stamp);
	if (!recent->is_shared) {
		line->touched |= recent->known[USE_READ];
		line->written |= recent->known[USE_WRITE];
	}
}

void memory_flush(void)
{
	while (occupied_count) {
		struct recent_line *recent = &recent_lines[occupied[--occupied_count]];
		write_home(recent);
		recent->number = NO_LINE;
	}
}

static void count_traffic(enum count_kind direction, unsigned bytes, Addr site)
{
	current->totals.counts[direction] += bytes;
	for (until_sample[WEIGHT_DRAM_BYTES] -= bytes; until_sample[WEIGHT_DRAM_BYTES] < 0;)
		stacks_sample(WEIGHT_DRAM_BYTES, site);
}

__attribute__((always_inline)) static inline void
make_recent(struct recent_line *recent, uint64_t number, bool fetch, Addr site)
{
	struct line *line = line_numbered(number);
	if (recent->number == NO_LINE)
		occupied[occupied_count++] = recent - recent_lines;
	else
		write_home(recent);
	homes[recent - recent_lines] = line;

	if (!line->stamp) {
		current->totals.counts[COUNT_COLD_LINES]++;
		line_count++;
	}
	if (line->stamp < horizon || line->is_absent) {
		line->is_dirty = false;
		line->is_absent = !fetch;
		if (fetch)
			count_traffic(COUNT_DRAM_READ, LINE_BYTES, site);
	}
	lru_touch(&line->stamp);
	if (line->owner != current->totals.thread && !line->is_shared)
		line_adopt(line);

	*recent = (struct recent_line){ .number = number, .is_shared = line->is_shared };
	if (!line->is_shared && fetch) {
		recent->known[USE_READ] = line->touched;
		recent->known[USE_WRITE] = line->is_dirty ? line->written : 0;
	}
}

/* A streaming store goes straight to DRAM, and takes its line out of the cache. */
static void stream(struct recent_line *recent, struct line *line, uint64_t bytes, Addr site)
{
	count_traffic(COUNT_DRAM_WRITTEN, __builtin_popcountl(bytes), site);
	line->is_absent = true;
	if (!recent->is_shared) {
		line->touched |= recent->known[USE_READ] | bytes;
		line->written |= recent->known[USE_WRITE] | bytes;
	}
	recent->known[USE_READ] = recent->known[USE_WRITE] = 0;
}

__attribute__((always_inline)) static inline void
access_line(uint64_t number, uint64_t bytes, const struct access *access, Addr site)
{
	struct recent_line *recent = recent_place(number, recent_mask);
	if (recent->number != number || (!recent->known[USE_READ] && !access->is_streaming &&
					 homes[recent - recent_lines]->is_absent))
		make_recent(recent, number, !access->is_streaming, site);
	struct line *line = homes[recent - recent_lines];
	recent->stamp = lru.now;
	if (recent->is_shared && (bytes & ~recent->known[access->is_write]))
		line_share(line, number, bytes, access->is_write, site);
	if (access->is_streaming) {
		stream(recent, line, bytes, site);
		return;
	}
	/* The write-back is charged at once, to the code that makes it necessary. */
	if (access->is_write && !line->is_dirty) {
		line->is_dirty = true;
		count_traffic(COUNT_DRAM_WRITTEN, LINE_BYTES, site);
	}
	recent->known[USE_READ] |= bytes;
	recent->known[access->is_write] |= bytes;
}

static void tick(void)
{
	lru_settle();
	if (UNLIKELY(lru.now == lru.capacity)) {
		memory_flush();
		uint32_t *renumbered = lru_renumber(line_count);
		lines_restamp(renumbered);
		VG_(free)(renumbered);
		if (line_count > settings.cache_lines)
			horizon = lru_horizon(settings.cache_lines);
	}
	lru.now++;
}

void memory_tick(void)
{
	lru_settle();
	if (line_count > settings.cache_lines)
		horizon = lru_horizon(settings.cache_lines);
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
		sampled->bytes_used +=
			current->burst_weight * __builtin_popcountl(bytes & ~fetch->used);
		fetch->used |= bytes;
	}
}

static inline void access_line_in_burst(uint64_t number, uint64_t bytes,
					const struct access *access, Addr site)
{
	const struct recent_line *recent = recent_place(number, recent_mask);
	struct line *line =
		recent->number == number ? homes[recent - recent_lines] : line_numbered(number);
	lru_settle();
	uint32_t distance = line->stamp ? lru_distance(line->stamp) : UINT32_MAX;
	if (line->stamp)
		current->totals.sampled.reuses[reuse_bin(distance)] += current->burst_weight;
	follow_use(number, bytes, distance >= LOCALITY_LINES);
	tick();
	access_line(number, bytes, access, site);
	lru_touch(&line->stamp);
}

/* The counts took each access for one that happens, within one line. */
__attribute__((always_inline)) static inline void
access_lines(Addr address, const struct access *access, const struct path *path, bool in_burst)
{
	uint64_t *counts = current->totals.counts;
	Addr site = path->block->address + access->offset;
	if (!address) {
		counts[access->is_write ? COUNT_BYTES_WRITTEN : COUNT_BYTES_READ] -= access->size;
		counts[COUNT_LINE_ACCESSES]--;
		return;
	}
	for (unsigned left = access->size;; counts[COUNT_LINE_ACCESSES]++) {
		unsigned offset = address % LINE_BYTES, size = VG_MIN(left, LINE_BYTES - offset);
		uint64_t bytes = ~(uint64_t)0 >> (LINE_BYTES - size) << offset;
		if (in_burst)
			access_line_in_burst(address >> LINE_SHIFT, bytes, access, site);
		else
			access_line(address >> LINE_SHIFT, bytes, access, site);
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

static inline bool note_if_recent(uint64_t number, uint64_t bytes, enum use use)
{
	struct recent_line *recent = recent_place(number, recent_mask);
	if (recent->number != number)
		return false;
	recent->stamp = lru.now;
	return !(bytes & ~recent->known[use]) || memory_note(recent, bytes, use);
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

void memory_access_cluster_slowly(Addr address, const struct cluster *cluster,
				  const struct path *path)
{
	/* Many only straddle two recent lines. */
	unsigned offset = address % LINE_BYTES, rest = LINE_BYTES - offset;
	uint64_t number = address >> LINE_SHIFT, beyond = offset ? cluster->bytes >> rest : 0;
	if (beyond && note_if_recent(number, cluster->bytes << offset, cluster->use) &&
	    note_if_recent(number + 1, beyond, cluster->use))
		current->totals.counts[COUNT_LINE_ACCESSES] += cluster->inner >> rest & 1;
	else
		access_each(address - cluster->low, cluster, path);
}

void memory_access_in_burst(Addr address, const struct access *access, const struct path *path)
{
	access_lines(address, access, path, true);
}

void memory_prepare_burst(void)
{
	for (size_t i = 0; i < occupied_count; i++)
		write_home(&recent_lines[occupied[i]]);
	burst_number++;
}

void memory_clear(void)
{
	/* A hit in the table is taken for a hit in the cache, so the table must be much smaller. */
	size_t places = RECENT_LINES;
	while (places > 256 && 8 * places > settings.cache_lines)
		places /= 2;
	recent_mask = (places - 1) << RECENT_SIZE_SHIFT;
	for (size_t i = 0; i < RECENT_LINES; i++)
		recent_lines[i].number = NO_LINE;
	occupied_count = line_count = 0;
	horizon = 1;
	burst_number++;
	lines_clear();
	lru_clear();
}
