/* Which CPUs the target gets, and in which order its threads take them. */
#ifndef TARGET_CPUS_H
#define TARGET_CPUS_H

#include <glib.h>
#include <sched.h>
#include <stdbool.h>

/* Both orders use every core before any core's second hardware thread. */
enum cpu_order {
	CPUS_COMPACT, /* one package is filled before the next */
	CPUS_SPREAD,  /* packages and last-level caches take turns, which reaches the most memory */
};

/* Sorts an array of int. */
void cpus_sort(GArray *cpus, enum cpu_order order);

/* An array of int, all within our own allowed set, for --pin's text; NULL means "compact". */
GArray *cpus_in_order(const char *pin, GError **error);
/* The same for a list of CPUs, as a set. */
bool cpus_of_list(const char *list, cpu_set_t *set, GError **error);

#endif
