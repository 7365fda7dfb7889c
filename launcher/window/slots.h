/* Reads a thread's slot. The thread may be writing to it, or have scribbled over it. */
#ifndef WINDOW_SLOTS_H
#define WINDOW_SLOTS_H

#include "preload/shared.h"

/* A thread's windows, in ticks. One that is open counts as closed at the time asked about. */
struct interval_stats {
	uint64_t count;
	uint64_t inside;
	uint64_t first_open;
	uint64_t last_open;
	uint64_t last_close;
	bool open;
};

/* The times between which windows count. */
struct time_bounds {
	uint64_t open;
	uint64_t close;
};

unsigned slot_region_count(const struct slot *slot);
/* 0 for an outermost region. Always less than `node`, so that a walk up the tree ends. */
unsigned slot_region_parent(const struct slot *slot, unsigned node);

/* Visits the tallies that make up a source: the marks', or those of the outermost regions. */
void slot_each_tally(const struct slot *slot, enum window_source source,
		     void (*visit)(const struct tally *tally, void *context), void *context);

bool slot_has_marked(const struct slot *slot, enum window_source source);
struct interval_stats tally_intervals(const struct tally *tally, struct time_bounds bounds,
				      uint64_t now);
struct interval_stats slot_intervals(const struct slot *slot, enum window_source source,
				     struct time_bounds bounds, uint64_t now);

/* The thread's state at a past time. False if the log no longer reaches back that far. */
bool slot_state_at(const struct slot *slot, uint64_t epoch, uint64_t time, unsigned *state);

static inline bool state_is_inside(unsigned state, enum window_source source)
{
	return source == SOURCE_MARKS ? state & STATE_MARKED : state >> STATE_REGION_SHIFT;
}

#endif
