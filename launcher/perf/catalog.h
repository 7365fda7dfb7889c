/* The events that exist on this machine. */
#ifndef PERF_CATALOG_H
#define PERF_CATALOG_H

#include <cjson/cJSON.h>
#include <stdbool.h>

/*
 * An array of {"name", "kind", "label", "unavailable"}, with each kind together; every event has
 * been tried. With a `word`, only those that have it in their name or label.
 */
cJSON *event_catalog(bool with_vendor_events, const char *word);

#endif
