/* Finds the files that hold what was stripped from a module, and refuses those of another build. */
#ifndef SYMBOLIZER_DEBUG_FILES_H
#define SYMBOLIZER_DEBUG_FILES_H

#include "module.h"

/* By build ID, debug link or debuginfod; NULL if there is none, or the module needs none. */
struct elf_file *debug_files_separate(struct module *module);
/* The file to read DWARF from: the separate one, or else the module's own. */
struct elf_file *debug_files_dwarf(struct module *module);
/* The symbols that are packed into .gnu_debugdata, or NULL. */
struct elf_file *debug_files_mini(struct module *module);
/* The file into which dwz moved what several modules share, or NULL. */
struct elf_file *debug_files_shared(struct module *module, const char *path, GBytes *build_id);
/* The package of the module's split DWARF, or NULL. */
struct elf_file *debug_files_package(struct module *module);
/* Opens a file for the caller, if it belongs to root, to us or to the module's owner. */
struct elf_file *debug_files_open(struct module *module, const char *path);

bool debug_files_were_overwritten(struct module *module);
void debug_files_free(struct debug_files *files);

#endif
