/* The functions and inlined calls of one compilation unit, indexed as addresses ask for them. */
#ifndef SYMBOLIZER_DWARF_UNIT_H
#define SYMBOLIZER_DWARF_UNIT_H

#include "dwarf_image.h"
#include "dwarf_names.h"
#include "range_index.h"

/* `root` is the unit in `image`, the module's own DWARF, and `tree` the same or its split-off part.
 */
struct dwarf_unit *dwarf_unit_new(struct module *module, const struct dwarf_image *image,
				  struct dwarf_names *names, Dwarf_Die root, Dwarf_Die tree);
void dwarf_unit_free(struct dwarf_unit *unit);
/* The unit's top entry, in its split-off part if it has one. */
Dwarf_Die *dwarf_unit_tree(struct dwarf_unit *unit);
bool dwarf_unit_function_at(struct dwarf_unit *unit, uint64_t address, Dwarf_Die *function);
/* As debug_info_add_frames. */
void dwarf_unit_add_frames(struct dwarf_unit *unit, uint64_t address, GArray *frames);

/* Adds the code that an entry covers, without what the linker discarded. True if there is any. */
bool dwarf_add_ranges(struct range_index *index, const struct module *module, Dwarf_Die *entry,
		      uint64_t missing_base, uint64_t value);

#endif
