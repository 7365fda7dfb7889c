/* Finds a variable's entry by its address, for which DWARF has no index. */
#ifndef SYMBOLIZER_DWARF_VARIABLES_H
#define SYMBOLIZER_DWARF_VARIABLES_H

#include "dwarf_image.h"

/*
 * The units that may define a variable at the address, as an array of Dwarf_Die. A search for the
 * address's bytes finds them, so no other unit is parsed.
 */
GArray *dwarf_units_mentioning(const struct dwarf_image *image, uint64_t address);
/* Searches one unit. */
bool dwarf_find_variable(Dwarf_Die *unit, uint64_t address, Dwarf_Die *variable);

#endif
