/* Memory bandwidth over the window, from the best source that the machine has. */
#ifndef METERS_BANDWIDTH_H
#define METERS_BANDWIDTH_H

#include "meters/bandwidth/peak.h"
#include "meters/meter.h"

/*
 * Writes "bandwidth", and "pcm" if a server was named. It never fails to prepare, and does nothing
 * for `--bandwidth simulate`. Collect it after "window" and "threads_seen" are in the record.
 */
extern const struct meter bandwidth_meter;

#endif
