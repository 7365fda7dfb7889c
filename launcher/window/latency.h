/* The distribution of entries' lengths, summed over tallies in constant memory. */
#ifndef WINDOW_LATENCY_H
#define WINDOW_LATENCY_H

#include "base/json.h"
#include "preload/shared.h"

struct latency {
	uint64_t shortest;
	uint64_t longest;
	double count;
	double histogram[HISTOGRAM_BUCKETS];
};

void latency_add(struct latency *latency, const struct tally *tally);

/* In ticks, to within 1.6%. */
double latency_quantile(const struct latency *latency, double share);

/* Sets "latency", in seconds, unless no entry was completed. */
void latency_report(const struct latency *latency, cJSON *into);

#endif
