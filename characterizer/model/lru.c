#include "characterizer/model/lru.h"

enum {
	FAN = 1 << LRU_FAN_SHIFT,
	FIRST_CAPACITY = 1 << 16,
};

struct lru lru;

static size_t level_length(int level)
{
	return ((uint64_t)lru.capacity >> (level * LRU_FAN_SHIFT)) + FAN;
}

static void start_afresh(uint32_t capacity)
{
	lru.capacity = capacity;
	lru.now = lru.unsettled = 0;
	for (int level = 0; level < LRU_LEVELS; level++) {
		VG_(free)(lru.sums[level]);
		lru.sums[level] = NEW(uint32_t, level_length(level));
	}
}

void lru_clear(void)
{
	start_afresh(FIRST_CAPACITY);
}

uint32_t lru_distance(uint32_t stamp)
{
	uint32_t distance = (lru.sums[0][stamp] - 1) / 2;
	uint32_t now = lru.now;
	for (uint32_t **sums = lru.sums; stamp != now; sums++) {
		size_t last = VG_MIN(stamp | (FAN - 1), now);
		for (size_t i = stamp + 1; i <= last; i++)
			distance += (*sums)[i];
		stamp >>= LRU_FAN_SHIFT;
		now >>= LRU_FAN_SHIFT;
	}
	return distance;
}

uint32_t lru_horizon(uint64_t cache_lines)
{
	uint32_t group = 0;
	for (int level = LRU_LEVELS - 1; level >= 0; level--) {
		uint32_t first = group * FAN;
		group = VG_MIN(first + FAN - 1, lru.now >> (level * LRU_FAN_SHIFT));
		while (group > first && lru.sums[level][group] < cache_lines)
			cache_lines -= lru.sums[level][group--];
	}
	return VG_MAX(group, 1);
}

uint32_t *lru_renumber(uint64_t line_count)
{
	uint32_t *renumbered = lru.sums[0], then = lru.now, kept = 0;
	for (uint32_t tick = 1; tick <= then; tick++)
		kept += renumbered[tick] != 0;
	/* The caller visits every line, which must stay rare next to the ticks. */
	lru.sums[0] = NULL;
	start_afresh(VG_MIN(VG_MAX(3 * (uint64_t)kept + line_count, FIRST_CAPACITY), UINT32_MAX));

	renumbered[0] = 0;
	for (uint32_t tick = 1; tick <= then; tick++) {
		if (!renumbered[tick])
			continue;
		lru.now++;
		for (int level = 0; level < LRU_LEVELS; level++)
			lru.sums[level][lru.now >> (level * LRU_FAN_SHIFT)] += renumbered[tick];
		renumbered[tick] = lru.now;
	}
	return renumbered;
}
