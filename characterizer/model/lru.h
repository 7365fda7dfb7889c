/*
 * The order in which lines were last used, as a count of lines for each tick of a clock. In a
 * burst the clock ticks for every access, so the order is exact. Between bursts it ticks once for
 * some hundreds, whose lines tie.
 */
#ifndef CHARACTERIZER_MODEL_LRU_H
#define CHARACTERIZER_MODEL_LRU_H

#include "characterizer/base/core.h"

enum {
	LRU_FAN_SHIFT = 6,
	LRU_LEVELS = 6,
};

/* A line's stamp is the tick of its last use, or 0 if it has had none. */
struct lru {
	uint32_t now;
	uint32_t unsettled; /* lines stamped `now` that the sums lack */
	uint32_t capacity;
	uint32_t *sums[LRU_LEVELS]; /* each sums groups of the one below; none is kept at 0 */
};

extern struct lru lru;

void lru_clear(void);

static inline void lru_restamp(uint32_t *stamp, uint32_t later)
{
	uint32_t from = *stamp, to = later;
	*stamp = later;
	for (uint32_t **sums = lru.sums; from != to; sums++) {
		(*sums)[from]--;
		(*sums)[to]++;
		from >>= LRU_FAN_SHIFT;
		to >>= LRU_FAN_SHIFT;
	}
}

/* Stamps a line with the present, which takes effect at the next `lru_settle`. */
static inline void lru_touch(uint32_t *stamp)
{
	uint32_t from = *stamp;
	*stamp = lru.now;
	lru.unsettled++;
	for (uint32_t **sums = lru.sums; from; sums++, from >>= LRU_FAN_SHIFT)
		(*sums)[from]--;
}

/* Needed before the clock ticks, and before any of the calls below. */
static inline void lru_settle(void)
{
	for (uint32_t **sums = lru.sums, to = lru.now; to && lru.unsettled;
	     sums++, to >>= LRU_FAN_SHIFT)
		(*sums)[to] += lru.unsettled;
	lru.unsettled = 0;
}

/* How many other lines were used since a line with this stamp. Half of the ties count. */
uint32_t lru_distance(uint32_t stamp);
/* The least stamp that a cache of this many lines still holds. It must be full. */
uint32_t lru_horizon(uint64_t cache_lines);

/*
 * Winds the clock back by dropping the ticks that no line has, and leaves room for a good many
 * more. Returns the new stamp for each old one; the caller frees that.
 */
uint32_t *lru_renumber(uint64_t line_count);

#endif
