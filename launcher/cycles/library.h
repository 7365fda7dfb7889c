/* Timing a library's function in a child process, so that its crash is reported as an error. */
#ifndef CYCLES_LIBRARY_H
#define CYCLES_LIBRARY_H

#include "cycles/analysis.h"

/* What the library prints goes to stderr. */
struct function_timing *cycles_of_function(const char *library, const char *function,
					   GError **error);

#endif
