/*
 * Lets a thread be measured before it is known whether that belongs to the window. No other thread
 * may be measured meanwhile. The trace must be empty for all of these.
 */
#ifndef CHARACTERIZER_MODEL_CHECKPOINT_H
#define CHARACTERIZER_MODEL_CHECKPOINT_H

#include "characterizer/model/counts.h"

/* Does nothing if there is a checkpoint already. */
void checkpoint_take(struct tally *tally);
/*
 * The tally as it was then, or NULL. A change to it is lost if the tally has made one to that
 * entry.
 */
struct tally *checkpoint_tally(void);

/* These end the checkpoint, if there is one. Going back leaves the models fit only for a report. */
void checkpoint_drop(void);
void checkpoint_go_back(void);

#endif
