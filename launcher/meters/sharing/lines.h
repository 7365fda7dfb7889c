/*
 * Finds the cache lines that threads take from each other, in a stream of sampled accesses. A
 * transfer is an access that closely follows another thread's, where one of the two writes. Threads
 * that use a line at once show transfers throughout, and a line that is handed over shows few.
 */
#ifndef METERS_SHARING_LINES_H
#define METERS_SHARING_LINES_H

#include <sys/types.h>

#include "model/model.h"
#include "symbolizer/accesses.h"

enum {
	CACHE_LINE_BYTES = 64,
	MOST_TRACKED_LINES = 1024,
	RETIRED_USERS = 0, /* in place of a thread's id */
};

struct line_use {
	uint64_t space; /* the process or the shared file in which the address lies; not 0 */
	struct memory_access access;
	pid_t tid;
	double seconds;
	double interval; /* the seconds of CPU time that the sample stands for */
	double weight;
	bool spins;
	uint64_t pc;
};

/*
 * A line that has had a transfer. Or, if `spread`, all the lines of one atomic instruction: those
 * of a histogram get too few samples each, but a sample often finds one that another thread used.
 */
struct tracked_line {
	uint64_t space, number;
	bool contended, spread;
	double weight, spinning_weight, atomic_weight;
	void *notes; /* the caller's */

	GArray *users;
	double displaced_weight; /* of the users that made room for others; they count as retired */
	uint64_t written;	 /* bytes, a bit each */
	double first_seconds, last_seconds, busy_seconds;
	/* Accesses are numbered from 1. These tell of the latest, and the latest to each byte. */
	struct latest_access {
		uint32_t number;
		pid_t tid;
	} latest, latest_to_byte[CACHE_LINE_BYTES];
	/* How often the thread changed from one access to the next, and from one to a byte's next.
	 */
	unsigned changes, changes_of_bytes;
	unsigned returns; /* if `spread`: how often a thread came back to a line of its own */
};

/* Its size is bounded: light lines give way to new ones. */
struct line_table;

struct line_table *line_table_new(GDestroyNotify free_notes);
void line_table_free(struct line_table *table);

/*
 * Sets the weights of one sample's uses, so that they add up to `weight`. The first contended line
 * gets it all. If there is none yet, those that are likeliest to become so get equal parts.
 */
void line_table_divide(const struct line_table *table, double weight, struct line_use *uses,
		       unsigned count);
/* Uses come roughly in the order of time. Returns the line if it is tracked, and otherwise NULL. */
struct tracked_line *line_table_add(struct line_table *table, const struct line_use *use);
/* Takes out one thread's uses. A line that no other thread has used goes with them. */
void line_table_forget(struct line_table *table, pid_t tid);
/* Makes the thread's uses those of RETIRED_USERS. */
void line_table_retire(struct line_table *table, pid_t tid);
/* The heaviest first. Free the array alone. */
GPtrArray *line_table_contended(const struct line_table *table);

enum sharing_kind line_kind(const struct tracked_line *line);
/*
 * Plain accesses to the same bytes are also what data looks like that changes hands faster than
 * samples come. This is true if the samples rule that out.
 */
bool line_is_surely_used_at_once(const struct tracked_line *line);
/* The threads that took the line from another. */
unsigned line_threads(const struct tracked_line *line);

#endif
