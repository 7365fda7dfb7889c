/* What has been measured of one thread. */
#ifndef CHARACTERIZER_MODEL_COUNTS_H
#define CHARACTERIZER_MODEL_COUNTS_H

#include "characterizer/base/table.h"

struct tally {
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

struct calls_entry {
	struct key key;
	struct calls_message totals;
};

struct region_entry {
	struct key key;
	struct region_message totals;
};

/* The tally that the models add to. */
extern struct tally *current;
/* How many were made and not dropped. */
extern uint32_t tallies_kept;

struct tally *tally_new(void);
/* Frees what only a running thread needs. */
void tally_end(struct tally *tally);
/* Frees it: its thread turned out not to have been inside. */
void tally_drop(struct tally *tally);
/* NULL if it was dropped. */
struct tally *tally_numbered(uint32_t number);
/* The one after `previous`, or the first after NULL. */
struct tally *tally_next(const struct tally *previous);

struct calls_message *tally_calls(struct tally *tally, const char *name);
struct region_message *tally_region(struct tally *tally, const char *name);

#endif
