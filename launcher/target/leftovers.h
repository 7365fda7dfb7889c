/* What the guardian removes after a launcher that was killed before it could do so itself. */
#ifndef TARGET_LEFTOVERS_H
#define TARGET_LEFTOVERS_H

#include <glib.h>
#include <stdbool.h>

/* Call it before the guardian is forked. */
void leftovers_start(void);
/* For the guardian, once the launcher has gone. */
void leftovers_remove(void);

/* Makes a private folder in TMPDIR, and returns its absolute path. There is one at a time. */
char *temporary_folder_make(GError **error);
/* Removes all that it holds, too. */
void temporary_folder_remove(const char *path);

/* A System V segment would outlive us from shmget until its IPC_RMID. Say so for that time. */
void leftovers_may_include_segment(bool may);

#endif
