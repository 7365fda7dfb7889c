/* One run of an MPI job, from the runs of its ranks: it lasts as long as the slowest of them. */
#ifndef ANALYSIS_RANKS_H
#define ANALYSIS_RANKS_H

#include "model/result.h"

/*
 * Adds a rank's point, which has as many runs as every other rank's, to the job's. `new_host`:
 * no rank before it ran on its host.
 */
void ranks_add(struct point *job, const struct point *point, int rank, const char *hostname,
	       bool new_host);

/* Sets the point's `imbalance`, once every rank is added. */
void ranks_finish(struct point *job);

#endif
