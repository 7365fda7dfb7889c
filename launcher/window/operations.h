/*
 * Which reported operations are the window's. A thread may report them as it goes, or sum them up
 * outside the window. One that does the former reports its warm-up and its cool-down too.
 */
#ifndef WINDOW_OPERATIONS_H
#define WINDOW_OPERATIONS_H

#include "window/state.h"

/* Call it before the marks are polled, so that the poll sees any window that these were in. */
void operations_read(struct window *window);
/* Files what was read. `was_open`: at any time since the last poll. */
void operations_file(struct window *window, bool was_open);
/* What the thread has reported so far came before the window. */
void operations_forget(const struct window *window, struct thread *thread);
/* The thread is about to start a new slot. */
void operations_reset(struct thread *thread);
/* `marks`: whether the thread is measured by its own marks. */
void operations_harvest(struct window *window, struct thread *thread, bool marks);

uint64_t window_operations(const struct window *window, struct thread *thread);

#endif
