/* Measuring the sustainable memory bandwidth. */
#ifndef METERS_BANDWIDTH_PEAK_MEASURE_H
#define METERS_BANDWIDTH_PEAK_MEASURE_H

#include "meters/bandwidth/peak.h"

/* Working sets that the caches of this machine  help little with, and hardly at all. */
double peak_smallest_working_set(const struct environment *machine);
double peak_usual_working_set(const struct environment *machine);
/* The most that a working set may take: half of the free memory. */
double peak_room(const struct environment *machine);

/* For one thread count, with a smaller working set. False if the CPUs or the memory are too few. */
bool peak_measure_one(const struct environment *machine, int threads, struct peak *peak);

/*
 * An array of struct peak, for 1, 2, 4... threads up to all usable CPUs. The working set, in bytes,
 * is that of all threads together. `progress` hears of each as it is done.
 */
GArray *peaks_measure(const struct environment *machine, double working_set,
		      void (*progress)(const struct peak *peak), GError **error);

#endif
