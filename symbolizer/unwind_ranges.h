/* The extents of functions as the unwind tables give them, which stripping leaves in place. */
#ifndef SYMBOLIZER_UNWIND_RANGES_H
#define SYMBOLIZER_UNWIND_RANGES_H

#include "module.h"
#include "range_index.h"

const struct range *unwind_range_at(struct module *module, uint64_t address);
void unwind_ranges_free(struct range_index *ranges);

#endif
