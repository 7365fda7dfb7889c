/* Which thread each slot of the shared memory belongs to. */
#ifndef WINDOW_SLOT_OWNERSHIP_H
#define WINDOW_SLOT_OWNERSHIP_H

#include "window/state.h"

/* Gives the slots that are newly in use to their threads. */
void slot_ownership_adopt(struct window *window);
/* Frees the slot of a thread that has gone. */
void slot_ownership_release(struct window *window, struct thread *thread);
/* Makes a thread start a new slot at its next event. */
void slot_ownership_abandon(struct window *window, struct thread *thread);

#endif
