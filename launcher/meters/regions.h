/* Named regions: the record's "regions", and the nesting paths that samples are filed under. */
#ifndef METERS_REGIONS_H
#define METERS_REGIONS_H

#include "meters/usage_totals.h"
#include "window/window.h"

struct regions;

struct regions *regions_new(const struct event_list *events, const struct window *window);
void regions_free(struct regions *regions);

/* A number for the path to a thread's region node, the same on all threads; 0 for none. */
uint16_t regions_path(struct regions *regions, const struct slot *slot, unsigned node);
/* The distinct names along that path. */
const GPtrArray *regions_path_names(const struct regions *regions, uint16_t path);

void regions_harvest(struct regions *regions, struct thread *thread);
/* Writes the key, if there were regions and `run` is not NULL, and starts afresh. */
void regions_collect(struct regions *regions, cJSON *run);

#endif
