/* The distribution of entries' lengths, summed over tallies in constant memory. */
#ifndef METERS_LATENCY_H
#define METERS_LATENCY_H

#include "model/model.h"
#include "preload/shared.h"

struct latency {
	uint64_t shortest;
	uint64_t longest;
	double count;
	double histogram[HISTOGRAM_BUCKETS];
};

void latency_add(struct latency *latency, const struct tally *tally);

/* The quantile in ticks, to within 1.6%. */
double latency_quantile(const struct latency *latency, double share);

/* The ticks that the entries longer than `limit` took beyond the `usual` length. */
double latency_excess(const struct latency *latency, double limit, double usual);

/* Leaves `metrics` unset if no entry was completed. */
void latency_report(const struct latency *latency, struct latency_metrics *metrics);

#endif
