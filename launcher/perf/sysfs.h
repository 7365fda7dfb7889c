/* Reading the kernel's small files. */
#ifndef PERF_SYSFS_H
#define PERF_SYSFS_H

#include <glib.h>
#include <stdbool.h>

/* A path below /sys, or below the folder that SHUMAI_SYSFS names. */
char *sysfs_path(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A file's text without the blanks around it; NULL if it cannot be read. */
char *kernel_file_read(const char *path);
/* The same for a file below /sys. */
char *sysfs_read(const char *format, ...) G_GNUC_PRINTF(1, 2);
bool sysfs_exists(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The names in a folder below /sys, sorted; empty if it cannot be read. */
GStrv sysfs_list(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The number in a file, or `fallback`. */
long kernel_file_number(const char *path, long fallback);

#endif
