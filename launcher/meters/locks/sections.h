/*
 * Which lines of a function are inside its critical sections: at most those from the first at which
 * it was seen to take the lock to the last at which it was seen to release it.
 */
#ifndef METERS_LOCKS_SECTIONS_H
#define METERS_LOCKS_SECTIONS_H

#include "meters/locks/places.h"

struct section {
	const char *function;
	uint32_t first_line, last_line;
	bool first_takes, last_releases;
};

#define SECTIONS_EMPTY ID_MAP(struct section, first_line)

/* Notes every frame of a stack that took the lock, or else released it. */
void sections_note(struct id_set *sections, struct places *places, uint32_t stack, bool takes);
/* Whether the frame's line is known to be outside. */
bool sections_exclude(struct id_set *sections, struct frame frame);

#endif
