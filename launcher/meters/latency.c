#include "meters/latency.h"

#include <math.h>

#include "base/clock.h"

void latency_add(struct latency *latency, const struct tally *tally)
{
	uint64_t shortest = tally->shortest, longest = tally->longest;
	if (!tally->count || shortest > longest)
		return;
	latency->shortest = latency->count > 0 ? MIN(latency->shortest, shortest) : shortest;
	latency->longest = MAX(latency->longest, longest);
	for (unsigned i = histogram_bucket(shortest); i <= histogram_bucket(longest); i++) {
		latency->histogram[i] += (double)tally->histogram[i];
		latency->count += (double)tally->histogram[i];
	}
}

static double bucket_middle(unsigned bucket)
{
	unsigned shift = MAX(bucket >> HISTOGRAM_STEP_BITS, 1) - 1;
	double width = ldexp(1, (int)shift);
	return (bucket - (shift << HISTOGRAM_STEP_BITS)) * width + (width - 1) / 2;
}

double latency_quantile(const struct latency *latency, double share)
{
	unsigned bucket = 0;
	double below = latency->histogram[0];
	while (below < share * latency->count && bucket < HISTOGRAM_BUCKETS - 1)
		below += latency->histogram[++bucket];
	return CLAMP(bucket_middle(bucket), (double)latency->shortest, (double)latency->longest);
}

double latency_excess(const struct latency *latency, double limit, double usual)
{
	double excess = 0;
	for (unsigned i = histogram_bucket((uint64_t)limit); i < HISTOGRAM_BUCKETS; i++)
		excess += latency->histogram[i] * (bucket_middle(i) - usual);
	return excess;
}

void latency_report(const struct latency *latency, struct latency_metrics *metrics)
{
	if (latency->count <= 0)
		return;

	metrics->min = clock_seconds((double)latency->shortest);
	metrics->median = clock_seconds(latency_quantile(latency, 0.5));
	metrics->p99 = clock_seconds(latency_quantile(latency, 0.99));
	metrics->max = clock_seconds((double)latency->longest);
}
