/* A hash table with its entries in place, which is twice as fast as the core's chained kind. */
#ifndef CHARACTERIZER_BASE_TABLE_H
#define CHARACTERIZER_BASE_TABLE_H

#include "characterizer/base/core.h"

/* The first member of every entry. Its two halves are never both 0. */
struct key {
	uint64_t major;
	uint64_t minor;
};

struct table {
	size_t entry_size;
	size_t count;
	size_t capacity;
	char *entries;
	const struct table
		*under; /* a new entry starts as a copy of the one in this table, if there is one */
};

#define TABLE_OF(type)                                                                             \
	{                                                                                          \
		.entry_size = sizeof(type)                                                         \
	}

/* The entry with this key, added as zeros if it is missing. Adding moves the others. */
void *table_entry(struct table *table, uint64_t major, uint64_t minor);
/* The entry after `previous`, or the first after NULL. */
void *table_next(const struct table *table, const void *previous);
void table_clear(struct table *table);

/* Moves the entries to `under`, where the changes that follow do not reach them. */
void table_cover(struct table *table, struct table *under);
/* These move them back, with or without those changes. */
void table_merge_down(struct table *table, struct table *under);
void table_uncover(struct table *table, struct table *under);

#endif
