/* The "characterization" of a run, and its flamegraphs. */
#ifndef RUNNER_CHARACTERIZE_DESCRIPTION_H
#define RUNNER_CHARACTERIZE_DESCRIPTION_H

#include "model/model.h"
#include "runner/characterize/findings.h"

/* `ilp_windows` is of int. */
void description_fill(const struct findings *findings, const GArray *ilp_windows,
		      const struct environment *machine, struct characterization *into);

/* Call trees by kind: "instructions" and "dram_bytes". */
GHashTable *description_profiles(const struct findings *findings);

#endif
