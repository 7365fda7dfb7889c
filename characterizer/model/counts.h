/* What has been measured of one thread. */
#ifndef CHARACTERIZER_MODEL_COUNTS_H
#define CHARACTERIZER_MODEL_COUNTS_H

#include "characterizer/base/table.h"

struct count_set {
	struct thread_message totals; /* `thread` is its number, from 1 */
	bool ended;
	uint32_t generation; /* the board's, when it was made */
	struct table patterns;
	struct table weights;
	struct table calls;
	struct table regions;
	uint32_t global_history;
	struct schedule *schedule;

	/* In instructions of this thread. */
	uint64_t burst_end;
	uint64_t next_burst;
	double burst_weight;
};

struct pattern_entry {
	struct key key;
	double sum;
	double sum_of_squares;
};

struct weight_entry {
	struct key key;
	uint64_t weights[WEIGHT_KINDS];
};

struct calls_entry {
	struct key key;
	struct calls_message totals;
};

struct region_entry {
	struct key key;
	struct region_message totals;
};

/* The count set that the models add to. */
extern struct count_set *current;
/* How many were made and not dropped. */
extern uint32_t count_sets_kept;

struct count_set *count_set_new(void);
/* Frees what only a running thread needs. */
void count_set_end(struct count_set *count_set);
/* Frees a count set whose counts turned out not to belong to the window. */
void count_set_drop(struct count_set *count_set);
/* NULL if it was dropped. */
struct count_set *count_set_numbered(uint32_t number);
/* The one after `previous`, or the first after NULL. */
struct count_set *count_set_next(const struct count_set *previous);

struct calls_message *count_set_calls(struct count_set *count_set, const char *name);
struct region_message *count_set_region(struct count_set *count_set, const char *name);

#endif
