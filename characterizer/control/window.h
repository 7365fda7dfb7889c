/*
 * Decides which threads are measured. One that marks is measured inside its own marks; one that
 * never marks, while any thread of its process or of an ancestor is inside. The trace must be empty
 * for all of these.
 */
#ifndef CHARACTERIZER_CONTROL_WINDOW_H
#define CHARACTERIZER_CONTROL_WINDOW_H

#include "characterizer/control/threads.h"

/* Whether any thread of this process could be measured now. */
bool window_is_open(void);
/* Also forgets whatever has turned out not to belong to the window. */
bool window_measures(struct thread *thread);

void window_begin(struct thread *thread);
void window_end(struct thread *thread);
void window_region_begin(struct thread *thread, const char *name);
void window_region_end(struct thread *thread, const char *name);
/* Nothing before shumai_run's round counts, nor after it. Returns whether one starts. */
bool window_next_round(void);
void window_add_operations(struct thread *thread, uint64_t count);
bool window_has_opened(void);

/* After an exec, whether or not that worked: reopens the window that the thread was in. */
void window_carry_on(struct thread *thread);
void window_thread_created(struct thread *thread);
void window_thread_ended(struct thread *thread);
/* In a forked child, whose one thread starts as one that has never marked. */
void window_restart(struct thread *survivor);

void window_note_empty_input(void);
/* Sends all that was measured: at the end, or for the thread that is about to exec. */
void window_report(struct thread *executing);

#endif
