/* Timing a library's function in a child process, so that its faults cannot take us along. */
#ifndef CYCLES_LIBRARY_H
#define CYCLES_LIBRARY_H

#include <cjson/cJSON.h>
#include <glib.h>

/* The result of cycles_analyse. What the library prints goes to stderr. */
cJSON *cycles_of_function(const char *library, const char *function, GError **error);

#endif
