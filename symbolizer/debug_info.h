/* What DWARF adds to symbols: inlined calls, source lines and variables. */
#ifndef SYMBOLIZER_DEBUG_INFO_H
#define SYMBOLIZER_DEBUG_INFO_H

#include "module.h"

/* Appends the inlined frames to `frames`, which holds the frame of the function around them. */
void debug_info_add_frames(struct module *module, uint64_t address, GArray *frames);
/* The variable that starts at an address. */
bool debug_info_variable_at(struct module *module, uint64_t address, Dwarf_Die *variable);
/* The function around an address, from a view of DWARF that can locate its variables. */
bool debug_info_function_at(struct module *module, uint64_t address, Dwarf_Die *function);
struct dwarf_names *debug_info_names(struct module *module);
/* NULL if the module has none. */
Dwarf *debug_info_dwarf(struct module *module);
/* Frees what has been read, which is read again if it is needed. */
void debug_info_close(struct module *module);
void debug_info_free(struct debug_info *info);

#endif
