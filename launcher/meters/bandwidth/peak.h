/* The memory bandwidth that this machine can sustain, as `doctor --bandwidth` measured it. */
#ifndef METERS_BANDWIDTH_PEAK_H
#define METERS_BANDWIDTH_PEAK_H

#include "model/model.h"

/* Bytes per second that the program asked for. */
struct peak {
	int threads;
	double read, write, triad;
	bool disturbed; /* other work kept taking the CPUs, so they are too low; never cached */
};

/* All that is cached for this machine, by rising thread count; NULL if nothing is. */
GArray *peak_cache_load(void);
bool peak_cache_store(const GArray *peaks, GError **error);
char *peak_cache_path(void);
/* What the cache holds: {"peaks": [{"threads", "read", "write", "triad"}]}. */
cJSON *peaks_to_json(const GArray *peaks);

/*
 * Sets `bandwidth->peak`, if one is cached. It is that of the fewest threads measured that are at
 * least `threads`; 0 means all, and so do more than there are CPUs. The share is the total's of the
 * highest of the three.
 */
void bandwidth_add_peak(struct bandwidth_metrics *bandwidth, int threads);

#endif
