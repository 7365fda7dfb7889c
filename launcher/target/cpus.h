/* Which CPUs the target gets, and in which order its threads take them. */
#ifndef TARGET_CPUS_H
#define TARGET_CPUS_H

#include <glib.h>
#include <stdbool.h>

struct cpu_place {
	int cpu;
	int package;
	int core; /* any number that its siblings share */
};

/*
 * Sorts an array of places so that every core comes before any second thread of a core. `spread`
 * takes the packages in turn, where otherwise one is filled first.
 */
void cpus_sort(GArray *places, bool spread);

/* An array of int, all within our own allowed set, for --pin's text; NULL means "compact". */
GArray *cpus_in_order(const char *pin, GError **error);

#endif
