/* The files that come with the program. */
#ifndef PLAN_INSTALLED_H
#define PLAN_INSTALLED_H

#include <glib.h>

/*
 * The absolute path of a file or folder in ../lib/shumai-exec if the program is in a bin/, wherever
 * that tree has been moved; otherwise beside the program, as in build/.
 */
char *installed_file(const char *name, GError **error);

#endif
