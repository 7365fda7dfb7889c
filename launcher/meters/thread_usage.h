/*
 * What each thread used inside the window. A thread that marks reads its own figures. All others
 * are read from outside, at checkpoints: whenever who is inside changes, and now and then besides.
 */
#ifndef METERS_THREAD_USAGE_H
#define METERS_THREAD_USAGE_H

#include "meters/usage_totals.h"
#include "window/window.h"

struct thread_usage;

/* With `from_outside`, marking threads leave the perf events to us too. */
struct thread_usage *thread_usage_new(const struct event_list *events, struct window *window,
				      bool from_outside);
void thread_usage_free(struct thread_usage *thread_usage);

/* Counts perf events for a timeline in this thread and all that it starts. */
void thread_usage_count_family(struct thread_usage *thread_usage, pid_t tid, bool from_exec);
/* Whether a new thread must wait for `thread_usage_thread_started` to be counted from its start. */
bool thread_usage_want_new_threads(const struct thread_usage *thread_usage);
void thread_usage_thread_started(struct thread_usage *thread_usage, struct thread *thread);
void thread_usage_thread_ended(struct thread_usage *thread_usage, struct thread *thread);
/* The thread's last word on itself. */
void thread_usage_exit_message(struct thread_usage *thread_usage, struct thread *thread,
			       const struct usage *usage, uint64_t time);

/* As of the window's last poll; of one process or, with NULL, of all. */
void thread_usage_checkpoint(struct thread_usage *thread_usage, struct process *only);
void thread_usage_checkpoint_thread(struct thread_usage *thread_usage, struct thread *thread);

/* As a window_listener's. */
void thread_usage_forget(struct thread_usage *thread_usage, struct thread *thread);
void thread_usage_confirm(struct thread_usage *thread_usage);

/* A thread's part of the window. */
struct thread_share {
	struct usage_totals totals;
	double inside_ns;
	double system_ns; /* over all the time in which it was partly inside: an upper bound */
	double unread_ns; /* inside, between its last reading and its end */
};

void thread_usage_thread_share(struct thread_usage *thread_usage, struct thread *thread,
			       struct thread_share *share);
/* What threads used that came and went between readings. */
const struct usage_totals *thread_usage_unseen(const struct thread_usage *thread_usage);
/* For a timeline, whose perf events are counted for all threads together. */
void thread_usage_set_family_counters(const struct thread_usage *thread_usage,
				      struct usage_totals *sum);

#endif
