/* What MPI launchers and Slurm say about this process, in its environment. */
#ifndef PLAN_CLUSTER_H
#define PLAN_CLUSTER_H

#include "plan/types.h"

/* Sets the plan's rank, under mpirun or srun. */
void cluster_find_rank(struct plan *plan);

/* How many ranks run on this node: 1 outside MPI, and all of them if the launcher does not say. */
unsigned cluster_ranks_on_node(void);

/* Sets the plan's shard, in a task of a Slurm array. */
bool cluster_find_shard(struct plan *plan, GError **error);

/*
 * Completes the plan's result folder: the default if none was given, on which all ranks and all
 * tasks of an array agree without talking to each other, and then the rank's own part of it.
 */
bool cluster_place_output(struct plan *plan, GError **error);

/* A path under shumai-results/ that no other launch chooses. Nothing is made. */
char *fresh_default_folder(const char *suffix);

#endif
