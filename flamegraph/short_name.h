/* C++ and Rust names, made short enough to read. */
#ifndef FLAMEGRAPH_SHORT_NAME_H
#define FLAMEGRAPH_SHORT_NAME_H

#include <stddef.h>

/*
 * The name itself if it has at most `width` characters. Otherwise it loses its template arguments
 * and parameters, and then leading scopes until it fits. The last part always stays, so the result
 * may be too long still; a lambda keeps the function around it. Free it with g_free.
 */
char *short_name(const char *name, size_t width);
/* Without template arguments and parameters, and with all its scopes. Free it with g_free. */
char *plain_name(const char *name);

#endif
