/*
 * Fits of throughput X against threads n to the universal scalability law,
 * X(n) = X(1) n / (1 + contention (n - 1) + coherency n (n - 1)). Amdahl's law has no coherency.
 */
#ifndef ANALYSIS_SCALABILITY_H
#define ANALYSIS_SCALABILITY_H

#include <stdbool.h>
#include <stddef.h>

struct throughput {
	double threads;
	double rate; /* in any unit */
};

struct scalability {
	double contention; /* Amdahl's serial share */
	double coherency;
	double error; /* the root mean square of the points' relative distance from the curve */
};

/*
 * False unless there are more points than unknowns (three, or four), and the law can describe
 * them.
 */
bool scalability_fit_amdahl(const struct throughput *points, size_t count, struct scalability *fit);
bool scalability_fit_usl(const struct throughput *points, size_t count, struct scalability *fit);

/* The thread count with the highest throughput; infinite without a coherency cost. */
double scalability_peak(const struct scalability *fit);

#endif
