/* The windows that threads open for themselves, and the threads that follow them. */
#ifndef WINDOW_MARKS_H
#define WINDOW_MARKS_H

#include "window/window.h"

void marks_poll(struct window *window, uint64_t previous_poll);
/* Forgets everything gathered so far, and measures by this source from now on. */
void marks_restart(struct window *window, enum window_source source);
/* As `window_opening`, for a source that counts. */
void marks_opening(struct window *window, struct thread *thread, enum window_source source,
		   bool first);
bool marks_is_inside(const struct window *window, const struct thread *thread);
void marks_thread_ended(struct window *window, struct thread *thread);
/* The thread has gone, or is about to start a new slot. */
void marks_reset(struct thread *thread);

#endif
