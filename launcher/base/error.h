/*
 * The launcher's one error domain. A message names the cause and, where there is one, the remedy.
 */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

#define SHUMAI_ERROR g_quark_from_static_string("shumai-exec")

/* The codes of SHUMAI_ERROR. They say what went wrong; error_exit_status gives the exit status. */
enum error_code {
	ERROR_FAILED = 1,
	ERROR_NO_HARDWARE,  /* the machine lacks it, so there is nothing for the user to mend */
	ERROR_CANNOT_RUN,   /* the target exists, but cannot be executed */
	ERROR_FILE_MISSING, /* the target or its interpreter; the message says why or what to do */
	ERROR_UNKNOWN_COMMAND, /* the target is missing, and we cannot tell why */
};

/* Exit statuses of our own, as timeout(1) has them. */
enum {
	EXIT_TIMED_OUT = 124,
	EXIT_OUR_ERROR = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

/* Sets the error and gives false: `return FAIL(error, "...", ...)`. */
#define FAIL(error, ...) (g_set_error(error, SHUMAI_ERROR, ERROR_FAILED, __VA_ARGS__), false)

static inline bool error_is(const GError *error, enum error_code code)
{
	return g_error_matches(error, SHUMAI_ERROR, (int)code);
}

static inline int error_exit_status(const GError *error)
{
	if (error_is(error, ERROR_FILE_MISSING) || error_is(error, ERROR_UNKNOWN_COMMAND))
		return EXIT_NOT_FOUND;
	return error_is(error, ERROR_CANNOT_RUN) ? EXIT_CANNOT_RUN : EXIT_OUR_ERROR;
}

#endif
