/*
 * What each thread used inside the window. A thread that marks reads its own figures. All others
 * are read from outside, at checkpoints: whenever who is inside changes, and now and then besides.
 */
#ifndef METERS_USAGE_THREADS_H
#define METERS_USAGE_THREADS_H

#include "meters/usage/prorated_delta.h"
#include "window/window.h"

struct thread_reader {
	const struct event_list *events;
	struct window *window;
	/* The window may end with no closing mark, so the launcher counts all perf events. */
	bool cut_short;
};

/* Opens the thread's counters, if it needs any and the agent saw it start. */
void thread_usage_start(const struct thread_reader *reader, struct thread *thread);
void thread_usage_end(const struct thread_reader *reader, struct thread *thread);
/* Takes the thread's last reading of itself. */
void thread_usage_exit_message(const struct thread_reader *reader, struct thread *thread,
			       const struct message *message);
/* Reads the thread from /proc, as of the window's last poll. */
void thread_usage_checkpoint(const struct thread_reader *reader, struct thread *thread);

/* As those of `struct window_listener`. */
void thread_usage_forget(const struct thread_reader *reader, struct thread *thread);
void thread_usage_confirm(const struct thread_reader *reader, struct thread *thread);

void thread_usage_share(const struct thread_reader *reader, struct thread *thread,
			struct thread_share *share);
/* Keeps an estimate for a part of the thread's life, such as a region, below that life's total. */
void thread_usage_bound(struct thread *thread, struct usage_totals *estimate);

#endif
