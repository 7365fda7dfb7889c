/* Turns what threads counted into the figures of a characterization. */
#ifndef RUNNER_CHARACTERIZE_METRICS_H
#define RUNNER_CHARACTERIZE_METRICS_H

#include "runner/characterize/findings.h"

/* Any number of threads, taken together. Each one's samples are scaled up to its exact counts. */
struct metrics {
	uint64_t counts[COUNTS];
	uint64_t burst_instructions;
	struct sampled sampled;
	struct entropy global_entropy;
	struct entropy local_entropy;
};

/* `threads` holds struct found_thread. */
struct metrics metrics_of(void *const *threads, guint count);

void metrics_record_counts(const uint64_t counts[COUNTS], cJSON *into);
/* The counts, and the single figures that come from samples. `windows` is of int. */
void metrics_record(const struct metrics *metrics, const GArray *windows, cJSON *into);
/* The distribution of reuse distances, its miss-ratio curve, and the machine's caches on that. */
void metrics_record_reuse(const struct metrics *metrics, const cJSON *machine, cJSON *into);
void metrics_record_sampling(const struct metrics *metrics, cJSON *into);

#endif
