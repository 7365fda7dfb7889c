/* Names that mean one thing on every CPU: PAPI's presets, and groups of events. */
#ifndef PERF_PRESETS_H
#define PERF_PRESETS_H

#include <glib.h>

#include "perf/cpu_kind.h"

struct preset {
	const char *name;
	int cpus;	     /* of enum cpu_kind */
	const char *formula; /* event names, joined by " + " and " - " */
	const char *meaning;
	const char *needs; /* a related event that sysfs must list, where it cannot list this one */
};

/*
 * The definitions of a preset, best first, whatever CPU they are for: pass NULL for the first
 * and get NULL after the last.
 */
const struct preset *preset_next(const char *name, const struct preset *previous);
GStrv preset_names(void);

struct event_group {
	const char *name; /* with its @ */
	const char *members;
};

/* Ends with a row of NULL. */
extern const struct event_group event_groups[];

#endif
