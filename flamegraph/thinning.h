/*
 * Keeps a table of weights small by pivotal sampling: of two small weights with one key, one is
 * drawn in proportion to its value and gets the sum. So each key's total stays exact, no key comes
 * to a thread or slice that did not have it, and any part of the table is an unbiased estimate, as
 * if it had been sampled less often. Large weights are left alone.
 *
 * Keys that differ in their upper 32 bits may have different units.
 */
#ifndef FLAMEGRAPH_THINNING_H
#define FLAMEGRAPH_THINNING_H

#include "flamegraph/weights.h"

/*
 * Does nothing until the table has more than `most` weights. Every key keeps a weight, so a table
 * with about that many keys stays larger.
 */
void weights_thin(struct weights *weights, uint32_t most);

/* The `most` for the table of each of so many threads. */
uint32_t weights_most_per_thread(uint32_t threads);

#endif
