/* Turns what threads counted into the metrics of a characterization. */
#ifndef RUNNER_CHARACTERIZE_METRICS_H
#define RUNNER_CHARACTERIZE_METRICS_H

#include "model/model.h"
#include "runner/characterize/findings.h"

/* Any number of threads, taken together. Each one's samples are scaled up to its exact counts. */
struct thread_totals {
	uint64_t counts[COUNTS];
	uint64_t burst_instructions;
	struct sampled sampled;
	struct entropy global_entropy;
	struct entropy local_entropy;
};

/* `threads` holds struct found_thread. */
struct thread_totals thread_totals_of(void *const *threads, guint count);

void metrics_set_counts(const uint64_t counts[COUNTS], struct exact_counts *into);
/* The counts, and the metrics that come from samples. `ilp_windows` is of int. */
void metrics_set_code(const struct thread_totals *totals, const GArray *ilp_windows,
		      struct code_character *into);
/* The distribution of reuse distances, its miss-ratio curve, and the machine's caches on that. */
void metrics_set_reuse(const struct thread_totals *totals, const struct environment *machine,
		       struct characterization *into);
/* Leaves `into` unset if nothing was sampled. */
void metrics_set_sampling(const struct thread_totals *totals, struct burst_sampling *into);

#endif
