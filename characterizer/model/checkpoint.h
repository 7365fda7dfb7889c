/*
 * Lets a thread be measured before it is known whether that belongs to the window. No other thread
 * may be measured meanwhile. The trace must be empty for all of these.
 */
#ifndef CHARACTERIZER_MODEL_CHECKPOINT_H
#define CHARACTERIZER_MODEL_CHECKPOINT_H

#include "characterizer/model/counts.h"

/* Does nothing if there is a checkpoint already. */
void checkpoint_take(struct count_set *count_set);
/*
 * The count set as it was then, or NULL. A change to one of its entries is lost if the live count
 * set has changed the same entry.
 */
struct count_set *checkpoint_count_set(void);

/* These end the checkpoint, if there is one. Going back leaves the models fit only for a report. */
void checkpoint_drop(void);
void checkpoint_go_back(void);

#endif
