/* Readings of a pcm-sensor-server. What the server does not measure is NAN. */
#ifndef METERS_BANDWIDTH_PCM_READING_H
#define METERS_BANDWIDTH_PCM_READING_H

#include "model/model.h"

DEFINE_MODEL_AUTOPTR(PcmReading, pcm_reading)

/* From the body of a reply to "/", whose counts are cumulative. */
struct pcm_reading *pcm_reading_parse(const char *body, size_t size, GError **error);

/* Adds what happened between two readings to `*sum`, which starts as NULL. */
bool pcm_reading_accumulate(struct pcm_reading **sum, const struct pcm_reading *before,
			    const struct pcm_reading *after, GError **error);

#endif
