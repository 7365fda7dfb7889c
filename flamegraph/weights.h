/*
 * Weights by key, thread and time slice. The numbers of threads and of slices are bounded, and past
 * MOST_WEIGHTS the table is thinned (thinning.c). So it grows only with the number of its keys.
 */
#ifndef FLAMEGRAPH_WEIGHTS_H
#define FLAMEGRAPH_WEIGHTS_H

#include "flamegraph/id_table.h"

/* Slices double in length from this, to 0.05 s for a run of up to 12.8 s. */
#define SHORTEST_SLICE_SECONDS 0.00625

enum {
	MOST_WEIGHTS = 250000,
	MOST_SLICES = 256,
	MOST_DOUBLINGS = 24,
	MOST_SINGLE_THREADS = 256,
	MOST_THREADS = 2 * MOST_SINGLE_THREADS + 1,
};

/*
 * A thread, or a group of them. The first MOST_SINGLE_THREADS stay apart. Later ones are grouped:
 * by name and process (tid is 0); then by name without its final number (pid is 0 too); and at last
 * as "[other]".
 */
struct profile_thread {
	char name[16], process_name[16]; /* padded with NULs */
	int32_t pid, tid;
};

struct weight {
	uint64_t key;
	uint32_t thread; /* in the table's `threads`, or 0 */
	int32_t slice;	 /* it starts at slice * weights_slice_seconds() */
	double value;
};

struct weights {
	struct id_set items;   /* of struct weight */
	struct id_set threads; /* of struct profile_thread */
	uint32_t doublings;
	int32_t first_slice, last_slice; /* first > last while the table is empty */
	uint32_t after_thinning;	 /* how many weights the last thinning left */
};

#define WEIGHTS_EMPTY                                                                              \
	((struct weights){ ID_MAP(struct weight, value), ID_SET(struct profile_thread),            \
			   .first_slice = INT32_MAX, .last_slice = INT32_MIN })

/* `item` is a copy, which the loop's body may change before it passes it on. */
#define FOR_EACH_WEIGHT(item, table)                                                               \
	for (uint32_t id_ = 1; id_ <= (table)->items.count &&                                      \
			       ((item) = *(struct weight *)id_set_at(&(table)->items, id_), true); \
	     id_++)

/* Frees the table's memory, and leaves it empty and usable. */
void weights_clear(struct weights *weights);

double weights_slice_seconds(const struct weights *weights);
/* NULL for number 0. */
const struct profile_thread *weights_thread(const struct weights *weights, uint32_t thread);

/*
 * For the table of a single thread: spreads `value` evenly over the time from `from` to `to`, in
 * seconds. The two may be equal.
 */
void weights_add(struct weights *weights, uint64_t key, double from, double to, double value);

/* Lengthens the slices, if need be, until the table can also hold a weight at this time. */
void weights_cover(struct weights *weights, double seconds);

/*
 * Merges small weights (see thinning.c) once the table has more than `most`. Every key keeps a
 * weight, so a table with about that many keys stays larger.
 */
void weights_thin(struct weights *weights, uint32_t most);

/* The `most` for the table of each of so many threads. */
uint32_t weights_most_per_thread(uint32_t threads);

/* A weight on its way from one table to another. */
struct timed_weight {
	const struct profile_thread *thread; /* or NULL */
	double seconds;			     /* the middle of its slice */
	uint32_t doublings;		     /* of that slice */
	double value;
};

struct timed_weight weights_timed(const struct weights *weights, struct weight weight);
/* The table's slices become at least as long as the weight's. */
void weights_add_timed(struct weights *weights, uint64_t key, struct timed_weight weight);

#endif
