/* What DWARF adds to a function's name: the calls inlined into it, and source lines. */
#ifndef SYMBOLIZER_DEBUG_INFO_H
#define SYMBOLIZER_DEBUG_INFO_H

#include "module.h"

/* Appends the inlined frames to `frames`, which holds the frame of the function around them. */
void debug_info_add_frames(struct module *module, uint64_t address, GArray *frames);
/* NULL if the module has none. */
Dwarf *debug_info_dwarf(struct module *module);
void debug_info_free(struct debug_info *info);

#endif
