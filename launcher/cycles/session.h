/* Timing a function in this process. */
#ifndef CYCLES_SESSION_H
#define CYCLES_SESSION_H

#include <glib.h>
#include <stdbool.h>

#include "cycles/passes.h"
#include "cycles/timer.h"

/* Binds the calling thread to its CPU, and takes about a second. */
bool cycles_gather(timed_function *function, struct passes *passes, GError **error);

#endif
