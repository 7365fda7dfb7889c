/* Knows a language runtime's locks by the functions that wait for them. */
#ifndef METERS_LOCKS_RUNTIME_LOCKS_H
#define METERS_LOCKS_RUNTIME_LOCKS_H

#include "runtimes/runtimes.h"

/* For locations, innermost first; NULL if they wait for no such lock. */
const struct runtime_lock *runtime_lock_at(struct symbolizer *symbolizer, const GArray *locations);

#endif
