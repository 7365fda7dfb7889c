/*
 * An open result folder. Paths are relative to it and cannot lead out of it: no link is followed
 * and ".." is refused, so neither a damaged result nor another user can redirect a read or a write.
 */
#ifndef STORE_FOLDER_H
#define STORE_FOLDER_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

struct folder;

struct folder *folder_open(const char *path, GError **error);
/* Makes the folder if it is missing, and locks it against other writers until it is freed. */
struct folder *folder_create(const char *path, GError **error);
/* A folder that `folder_create` made and that is still empty is removed. */
void folder_free(struct folder *folder);
typedef struct folder Folder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Folder, folder_free)

const char *folder_path(const struct folder *folder);

/* The names directly in the folder that end so, sorted. */
GStrv folder_list(const struct folder *folder, const char *suffix, GError **error);

bool folder_has(const struct folder *folder, const char *relative);

/* The contents of a regular file. A NUL follows them. */
GBytes *folder_read(const struct folder *folder, const char *relative, GError **error);

/* Replaces a file, atomically, with what `print` writes. Folders on the way are made. */
bool folder_write(const struct folder *folder, const char *relative,
		  void (*print)(FILE *file, const void *data), const void *data, GError **error);
bool folder_write_bytes(const struct folder *folder, const char *relative, GBytes *bytes,
			GError **error);

/* A new, empty file in place of any other of that name. Returns its descriptor, or -1. */
int folder_create_file(const struct folder *folder, const char *relative, GError **error);

void folder_remove(const struct folder *folder, const char *relative);
/*
 * Removes from a subfolder the drafts of a writer that was killed, and the files that match
 * `pattern`, an extended one of the shell or NULL.
 */
void folder_remove_leftovers(const struct folder *folder, const char *subfolder,
			     const char *pattern);

#endif
