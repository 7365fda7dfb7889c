/* Numbers the nesting paths of named regions, so that samples can be filed under them. */
#ifndef METERS_REGION_PATHS_H
#define METERS_REGION_PATHS_H

#include <glib.h>

#include "window/slots.h"

struct region_paths;

struct region_paths *region_paths_new(void);
void region_paths_free(struct region_paths *regions);

/* A region node's name as valid UTF-8. Equal names have one address. */
char *region_paths_intern(struct region_paths *regions, const struct slot *slot, unsigned node);
/* A number for the path to a thread's region node, the same on all threads; 0 for none. */
uint16_t region_paths_id(struct region_paths *regions, const struct slot *slot, unsigned node);
/* The distinct names along that path. */
const GPtrArray *region_paths_names(const struct region_paths *regions, uint16_t path);

#endif
