/* A quick look for a few known names in a file's own symbol tables, imports included. */
#ifndef HOOKS_SYMBOLS_H
#define HOOKS_SYMBOLS_H

#include "symbolizer/elf_file.h"

struct elf_symbol {
	const char *name;
	GElf_Sym entry;
	int index;
	const GElf_Shdr *table;
};

/* Visits the symbols whose names contain the fragment. A table without any costs one search. */
void symbols_each(struct elf_file *file, const char *fragment,
		  void (*visit)(void *context, const struct elf_symbol *symbol), void *context);

/* The address of the function of this name, or 0. */
uint64_t symbols_function(struct elf_file *file, const char *name);
/* Whether the file imports a function whose name starts so. */
bool symbols_import(struct elf_file *file, const char *start);

#endif
