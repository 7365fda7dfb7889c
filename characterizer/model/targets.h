/*
 * Learns from the bursts where the busiest returns and indirect jumps usually lead. Their blocks
 * are then translated again with a direct jump to that target, which spares them the core's lookup.
 */
#ifndef CHARACTERIZER_MODEL_TARGETS_H
#define CHARACTERIZER_MODEL_TARGETS_H

#include "characterizer/base/core.h"

/* The block at `address` went to `target`, and this run of it stands for `weight` runs. */
void targets_add(Addr address, Addr target, double weight);
/* The usual target of the block at an address, or 0. */
Addr targets_usual(Addr address);
/* A block whose usual target has become known since its translation, or 0. Each comes once. */
Addr targets_take_news(void);

#endif
