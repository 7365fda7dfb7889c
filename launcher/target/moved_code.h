/*
 * Code that a program has copied from its file into anonymous memory at the same address, to get
 * huge pages. /proc then no longer says whose code it is.
 */
#ifndef TARGET_MOVED_CODE_H
#define TARGET_MOVED_CODE_H

#include "target/proc.h"

/* Returns a descriptor for the file of a mapping, or -1. */
typedef int (*mapped_file_opener)(void *context, const struct mapping *mapping);

/*
 * Finds such code among all `mappings` of a process, and returns the mappings of files that it
 * has replaced. Their paths are borrowed.
 */
GArray *moved_code_find(const GArray *mappings, mapped_file_opener open_file, void *context);

#endif
