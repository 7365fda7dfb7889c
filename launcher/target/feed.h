/*
 * Gives every run the same input where ours can be read only once, as a pipe can. Each run gets a
 * pipe of its own, which a thread fills from a temporary file. That file records our input as far
 * as some run reads it, so nothing is taken from our input for a target that does not read.
 */
#ifndef TARGET_FEED_H
#define TARGET_FEED_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct feed_limits {
	off_t most_bytes; /* that are recorded */
	double patience;  /* the seconds for which a target may do nothing but wait for input */
};

struct feed;

/* Only one may exist at a time. */
struct feed *feed_new(struct feed_limits limits, GError **error);
/* The target's end of the pipe. */
int feed_fd(const struct feed *feed);
void feed_start(struct feed *feed, pid_t target);
/* Fails if the input was cut short because of a limit or an error, in this run or an earlier one.
 */
bool feed_check(GError **error);
void feed_free(struct feed *feed);

/*
 * Whether the target may have had to wait for whoever writes our input, since the last call: it has
 * read further than any target before it.
 */
bool feed_take_wait(struct feed *feed);

#endif
