/* The "characterization" of a run, and its flamegraphs. */
#ifndef RUNNER_CHARACTERIZE_DESCRIPTION_H
#define RUNNER_CHARACTERIZE_DESCRIPTION_H

#include "runner/characterize/findings.h"

/* `ilp_windows` is of int. */
cJSON *description_of(const struct findings *findings, const GArray *ilp_windows,
		      const cJSON *machine);

/* Call trees by kind: "instructions" and "dram_bytes". */
GHashTable *description_profiles(const struct findings *findings);

#endif
