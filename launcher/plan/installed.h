/* The files that come with the program. */
#ifndef PLAN_INSTALLED_H
#define PLAN_INSTALLED_H

#include <glib.h>

/*
 * The absolute path of a file or folder that lies beside the program, as in build/, or in
 * ../lib/shumai-exec from it, as in an installed tree, wherever that has been moved.
 */
char *installed_file(const char *name, GError **error);

#endif
