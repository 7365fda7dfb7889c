/* The rows of a run's `waits`, before they are cut down to a list of bounded length. */
#ifndef METERS_LOCKS_WAIT_ROWS_H
#define METERS_LOCKS_WAIT_ROWS_H

#include "meters/locks/places.h"

/* One of the threads of a wait. Each text exists once, so pointers are compared. */
struct party {
	int64_t tid, activity;
	const char *object, *function;
};

enum {
	PARTY_WAITER,
	PARTY_BY,
	PARTY_SOURCE,
	PARTIES
};

struct wait_row {
	struct party parties[PARTIES];
	uint64_t basis;
	uint32_t nodes[PARTIES];
	double slept, spun;
	double rank;
	uint32_t kind;
};

#define WAIT_ROWS_EMPTY ID_MAP(struct wait_row, nodes)

void wait_rows_add(struct id_set *rows, struct wait_row row);
/* Empties the rows into the list. */
void wait_rows_list(struct id_set *rows, const struct places *places,
		    struct thread_wait_list *list);

#endif
