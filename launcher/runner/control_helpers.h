/*
 * Threads of the launcher that keep CPUs busy beside a control run. Being threads, they end with
 * the launcher however it ends.
 */
#ifndef RUNNER_CONTROL_HELPERS_H
#define RUNNER_CONTROL_HELPERS_H

#include <glib.h>

enum helper_work {
	HELPERS_REST,
	HELPERS_STREAM,	 /* through more memory than the caches hold */
	HELPERS_COMPUTE, /* in registers */
	HELPER_WORKS,
};

struct helpers;

/* They rest at first. `cpus` has one for each, or is NULL. Returns NULL if memory is too short. */
struct helpers *helpers_new(int count, const int *cpus, double memory_to_leave);
void helpers_free(struct helpers *helpers);
typedef struct helpers Helpers;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Helpers, helpers_free)

/* Returns once all have turned to that work. */
void helpers_set(struct helpers *helpers, enum helper_work work);

#endif
