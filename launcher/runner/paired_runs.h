/* Two plans, run against each other. A pass runs every point once on each side, in random order. */
#ifndef RUNNER_PAIRED_RUNS_H
#define RUNNER_PAIRED_RUNS_H

#include "analysis/comparison.h"
#include "runner/contest.h"

/*
 * Runs as many passes as --repeat says. Without it, runs until every verdict is clear or the budget
 * is spent, and lowers `rules->alpha` by what looking early has cost. Both stores are then
 * finished.
 *
 * Returns the first status of a run that failed, or -1 with an error.
 */
int paired_runs_play(const struct contestant sides[2], struct comparison_rules *rules,
		     GError **error);

#endif
