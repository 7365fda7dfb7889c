/*
 * The launcher's one error domain. A message names the cause and, where there is one, the remedy.
 */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

#define SHUMAI_ERROR g_quark_from_static_string("shumai-exec")

/* Exit statuses of our own. The code of an error in SHUMAI_ERROR is one of them. */
enum {
	EXIT_TIMED_OUT = 124,
	EXIT_OUR_ERROR = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

/* Sets the error and gives false: `return FAIL(error, "...", ...)`. */
#define FAIL(error, ...) (g_set_error(error, SHUMAI_ERROR, EXIT_OUR_ERROR, __VA_ARGS__), false)

#endif
