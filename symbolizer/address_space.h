/* From a process's addresses to places. The unwinder's hot path goes through here. */
#ifndef SYMBOLIZER_ADDRESS_SPACE_H
#define SYMBOLIZER_ADDRESS_SPACE_H

#include "module.h"

struct address_space {
	struct symbolizer *symbolizer;
	GArray *mappings; /* sorted, and none overlaps */
	uint64_t layout;  /* changes with the mappings; spaces with the same one share recent places
			   */
	address_translator translate;
	void *context;
};

/* Valid until the next search. */
const struct recent_place *address_space_find_anew(struct address_space *space, uint64_t address,
						   bool is_return);

static inline uint64_t recent_key(uint64_t address, bool is_return)
{
	return address ^ (uint64_t)is_return << 63;
}

static inline struct recent_place *recent_slot(const struct address_space *space, uint64_t key)
{
	return &space->symbolizer->recent[key * 0x9e3779b97f4a7c15U >> (64 - RECENT_PLACE_BITS)];
}

static inline const struct recent_place *address_space_find(struct address_space *space,
							    uint64_t address, bool is_return)
{
	uint64_t key = recent_key(address, is_return);
	const struct recent_place *recent = recent_slot(space, key);
	if (G_LIKELY(recent->key == key && recent->layout == space->layout))
		return recent;
	return address_space_find_anew(space, address, is_return);
}

/* The same for the caller of a place. That is mostly its last one, which saves a cache miss. */
static inline const struct recent_place *address_space_find_caller(struct address_space *space,
								   struct place *place,
								   uint64_t address, bool is_return)
{
	if (place->caller.key != recent_key(address, is_return) ||
	    place->caller.layout != space->layout)
		place->caller = *address_space_find(space, address, is_return);
	return &place->caller;
}

#endif
