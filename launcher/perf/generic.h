/* The names that perf gives the kernel's own events. They work on CPUs that no table knows. */
#ifndef PERF_GENERIC_H
#define PERF_GENERIC_H

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>

#include "perf/cpu_kind.h"

/* Sets type and config if the name, in any letter case, is one of them. */
bool generic_event_encode(const char *name, struct perf_event_attr *attr);

/* One name for each. */
GStrv generic_event_names(void);

/* What the kernel maps the event to on this kind of CPU, where its name misleads; or NULL. */
const char *generic_event_meaning(const struct perf_event_attr *attr, enum cpu_kind kind);

/* The raw code or sysfs name to count where the kernel's mapping does not serve, or NULL. */
const char *generic_event_substitute(const struct perf_event_attr *attr, enum cpu_kind kind,
				     bool hybrid);

#endif
