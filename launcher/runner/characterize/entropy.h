/* How predictable branches are from their histories. */
#ifndef RUNNER_CHARACTERIZE_ENTROPY_H
#define RUNNER_CHARACTERIZE_ENTROPY_H

#include <glib.h>

#include "characterizer/protocol.h"

/* Sums over the branches' runs, each run by its weight. Dividing by `weight` gives the means. */
struct entropy {
	double weight;
	double bits;
	double history; /* how many outcomes the prediction rested on */
};

/*
 * Sorts the patterns (struct pattern_message). A history is made one outcome longer only where it
 * has been seen often enough, since a rare one would always look predictable.
 */
void entropy_estimate(GArray *patterns, struct entropy *global, struct entropy *local);

/* The share of wrong guesses, at most a half, whose binary entropy is `bits`. */
double entropy_misprediction_rate(double bits);

#endif
