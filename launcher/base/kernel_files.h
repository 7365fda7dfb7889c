/* Reads the small files of /proc and /sys. */
#ifndef BASE_KERNEL_FILES_H
#define BASE_KERNEL_FILES_H

#include <glib.h>
#include <stdbool.h>

/* Fills `text` with one read, and allocates nothing. False if the file is unreadable or empty. */
bool kernel_file_start(const char *path, char *text, size_t size);
/* A file's whole text, without the white space around it; NULL if it cannot be read. */
char *kernel_file_read(const char *path);
/* The integer that a file begins with, or `fallback`. */
long kernel_file_number(const char *path, long fallback);

/* The first 8 KiB of FOLDER/NAME, stripped likewise: all of /proc/cpuinfo would visit every CPU. */
char *kernel_text_in(const char *folder, const char *name);
/* The number that FOLDER/NAME begins with; NAN if there is none. */
double kernel_number_in(const char *folder, const char *name);
/* What follows "KEY:" or "KEY=" on the first line that has this key. `text` may be NULL. */
char *kernel_field(const char *text, const char *key);

/* These take a path below /sys, or below the folder that SHUMAI_SYSFS names. */
char *sysfs_path(const char *format, ...) G_GNUC_PRINTF(1, 2);
char *sysfs_read(const char *format, ...) G_GNUC_PRINTF(1, 2);
bool sysfs_exists(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The names in a folder, sorted; empty if it cannot be read. */
GStrv sysfs_list(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
