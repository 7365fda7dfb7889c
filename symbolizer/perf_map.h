/* The names that a JIT compiler gives its code, in lines of START SIZE NAME. */
#ifndef SYMBOLIZER_PERF_MAP_H
#define SYMBOLIZER_PERF_MAP_H

#include "module.h"

/*
 * NULL if the map has no name for the address; "a or b" if it was reused. Free it with g_free.
 * Sets `file`, which is the symbolizer's, where that is known.
 */
char *perf_map_name(struct module *module, uint64_t address, const char **file);
void perf_map_free(struct perf_map *map);

#endif
