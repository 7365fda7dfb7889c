/*
 * Readings of a pcm-sensor-server, reduced to what we keep:
 *   {"seconds", FIGURE..., "sockets": [{"socket", FIGURE..., "links": [{"link", "incoming",
 * "outgoing"}]}]} The figures are l3_hits, l3_misses, dram_read, dram_write, pmem_read and
 * pmem_write. All but the first two are bytes. One that the server does not measure is null.
 */
#ifndef METERS_BANDWIDTH_PCM_READING_H
#define METERS_BANDWIDTH_PCM_READING_H

#include <cjson/cJSON.h>
#include <glib.h>
#include <stdbool.h>

/* From the body of a reply to "/", whose figures are cumulative. */
cJSON *pcm_reading_parse(const char *body, size_t size, GError **error);

/* Adds what happened between two readings to `*sum`, which starts as NULL. */
bool pcm_reading_accumulate(cJSON **sum, const cJSON *before, const cJSON *after, GError **error);

#endif
