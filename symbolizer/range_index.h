/* Address ranges, which may nest or overlap, and the search for those around an address. */
#ifndef SYMBOLIZER_RANGE_INDEX_H
#define SYMBOLIZER_RANGE_INDEX_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct range {
	uint64_t start, end;
	uint64_t value;	   /* the owner's */
	uint64_t furthest; /* the highest end up to here, which bounds the search backwards */
};

/* All zeros is an empty index. Adding to it invalidates the ranges that it handed out. */
struct range_index {
	struct range *ranges;
	size_t count, capacity;
	size_t ordered; /* so many are sorted and have their `furthest` */
};

void range_index_clear(struct range_index *index);
void range_index_add(struct range_index *index, uint64_t start, uint64_t end, uint64_t value);

/* The last range that starts at or before the address, whether or not it holds it; or NULL. */
const struct range *range_index_floor(struct range_index *index, uint64_t address);
/* The ranges that hold the address: the latest start first, and of equal starts the last added. */
const struct range *range_index_find(struct range_index *index, uint64_t address);
const struct range *range_index_next(const struct range_index *index, uint64_t address,
				     const struct range *previous);

#endif
