/* The part of a unit that -gsplit-dwarf leaves in a .dwo file, or that dwp put into a package. */
#ifndef SYMBOLIZER_SPLIT_DWARF_H
#define SYMBOLIZER_SPLIT_DWARF_H

#include "dwarf_image.h"
#include "module.h"

/*
 * Opens the split part of `skeleton`, a unit of `own`, into `split`, and gives its top entry.
 * `package` may be empty. The part's address ranges lack the skeleton's base address.
 */
bool split_dwarf_open(struct module *module, const struct dwarf_image *own,
		      const struct dwarf_image *package, Dwarf_Die *skeleton,
		      struct dwarf_image *split, Dwarf_Die *tree);

#endif
