/* Qualified names from DWARF: of inlined functions, which have no symbols, and of data. */
#ifndef SYMBOLIZER_DWARF_NAMES_H
#define SYMBOLIZER_DWARF_NAMES_H

#include "module.h"

struct dwarf_names *dwarf_names_new(struct module *module);
void dwarf_names_free(struct dwarf_names *names);
/* The name of an entry, or of an inlined call's callee, kept by the symbolizer; or NULL. */
const char *dwarf_names_of(struct dwarf_names *names, Dwarf_Die *function);

#endif
