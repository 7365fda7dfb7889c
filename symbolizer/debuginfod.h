/* Downloads of debug files from the servers in DEBUGINFOD_URLS, through elfutils' client. */
#ifndef SYMBOLIZER_DEBUGINFOD_H
#define SYMBOLIZER_DEBUGINFOD_H

#include <glib.h>

/* The path of the file in the client's cache. NULL without an error: no server has it. */
char *debuginfod_fetch(GBytes *build_id, GError **error);

#endif
