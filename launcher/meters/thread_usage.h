/*
 * What each thread used inside the window. A thread that marks reads its own figures. All others
 * are read from outside, at checkpoints: whenever who is inside changes, and now and then besides.
 */
#ifndef METERS_THREAD_USAGE_H
#define METERS_THREAD_USAGE_H

#include "meters/usage_totals.h"
#include "window/window.h"

struct accounts;

/* With `from_outside`, marking threads leave the perf events to us too. */
struct accounts *accounts_new(const struct event_list *events, struct window *window,
			      bool from_outside);
void accounts_free(struct accounts *accounts);

/* Counts perf events for a timeline in this thread and all that it starts. */
void accounts_count_family(struct accounts *accounts, pid_t tid, bool from_exec);
/* Whether a new thread must wait for `accounts_thread_started` to be counted from its start. */
bool accounts_want_new_threads(const struct accounts *accounts);
void accounts_thread_started(struct accounts *accounts, struct thread *thread);
void accounts_thread_ended(struct accounts *accounts, struct thread *thread);
/* The thread's last word on itself. */
void accounts_farewell(struct accounts *accounts, struct thread *thread, const struct usage *usage,
		       uint64_t time);

/* As of the window's last poll; of one process or, with NULL, of all. */
void accounts_checkpoint(struct accounts *accounts, struct process *only);
void accounts_checkpoint_thread(struct accounts *accounts, struct thread *thread);

/* As a window_listener's. */
void accounts_forget(struct accounts *accounts, struct thread *thread);
void accounts_confirm(struct accounts *accounts);

/* A thread's part of the window. */
struct thread_share {
	struct amounts amounts;
	double inside_ns;
	double system_ns; /* over all the time in which it was partly inside: an upper bound */
	double unread_ns; /* inside, between its last reading and its end */
};

void accounts_thread_share(struct accounts *accounts, struct thread *thread,
			   struct thread_share *share);
/* What threads used that came and went between readings. */
const struct amounts *accounts_unseen(const struct accounts *accounts);
/* For a timeline, whose perf events are counted for all threads together. */
void accounts_set_family_counters(const struct accounts *accounts, struct amounts *sum);

#endif
