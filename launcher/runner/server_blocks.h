/*
 * Paired runs of two servers, in blocks: one start of a side's server serves several rounds of all
 * client counts. Those runs share that start's luck, so the comparison takes a block as one
 * observation. The servers take turns, unless {side} gives each an address of its own.
 */
#ifndef RUNNER_SERVER_BLOCKS_H
#define RUNNER_SERVER_BLOCKS_H

#include "runner/contest.h"

/* Whether any configuration has --load. */
bool server_blocks_are_needed(const struct contest *contest);
/* Into how many blocks the rounds of --repeat are split. */
int server_blocks_count(int repeat);

/*
 * Plays the block `contest->pass` on both sides; the first has the profiled runs too. Without
 * --repeat, a block has as many rounds as fit into `seconds`, and at least one.
 */
bool server_blocks_play(struct contest *contest, double seconds, GError **error);
/* That many further profiled runs on each side. */
bool server_blocks_profile(struct contest *contest, const struct pairing *pairing, int runs,
			   GError **error);

#endif
