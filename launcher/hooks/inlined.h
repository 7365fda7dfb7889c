/* Where a function was inlined, as the file's own debug information tells. */
#ifndef HOOKS_INLINED_H
#define HOOKS_INLINED_H

#include "symbolizer/elf_file.h"

/*
 * Adds the names of the other functions that hold a copy of the named one, each once; `hosts` owns
 * them. It reads the unit that holds `address`, and of the others about `budget` bytes.
 */
void inlined_find_hosts(struct elf_file *file, const char *typed, uint64_t address, size_t budget,
			GPtrArray *hosts);

#endif
