/* The windows that threads open for themselves, and the threads that follow them. */
#ifndef WINDOW_MARKS_H
#define WINDOW_MARKS_H

#include "window/state.h"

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

/* The agent's messages. */
void window_closed(struct window *window, struct process *process, enum window_source source);
/* Returns the slot, plus 1, that the thread is to carry on in; or 0. */
unsigned window_program_started(struct window *window, struct thread *thread);

/* Whether it or an ancestor has a thread that marks, or the window is a timeline. */
bool window_covers_process(const struct window *window, struct process *process);
/* Whether the thread is measured by its own marks. */
bool window_thread_marks(const struct window *window, struct thread *thread);
/* Whether the meters may yet have to forget this thread while they keep the others. */
bool window_may_forget_alone(const struct window *window, struct thread *thread);

enum whereabouts {
	OUTSIDE,
	INSIDE,
	TENTATIVELY_INSIDE,
	NOT_KNOWN, /* the thread's log has moved on */
};

/* For a time up to the last poll. `region_node` is the thread's innermost region, or 0. */
enum whereabouts window_whereabouts(const struct window *window, struct thread *thread,
				    uint64_t time, unsigned *region_node);

/*
 * Running totals of the time inside, tentative time included, for a time since the poll before the
 * last. They start again from 0 when the thread is forgotten.
 */
double window_followed_ticks(const struct window *window, struct process *process, uint64_t time);
double window_inside_ticks(const struct window *window, struct thread *thread, uint64_t time);

/* A marking thread's windows that count. */
struct interval_stats window_intervals(const struct window *window, struct thread *thread,
				       uint64_t time);

#endif
