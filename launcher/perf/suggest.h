/* The error for an event name that does not exist. */
#ifndef PERF_SUGGEST_H
#define PERF_SUGGEST_H

#include "perf/resolve.h"

/* Sets the error, with the nearest names that exist here, and gives false. */
bool event_name_unknown(const struct cores *cores, const char *name, GError **error);

#endif
