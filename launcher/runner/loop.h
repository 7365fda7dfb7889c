/*
 * The event loop. Launch, attach and Valgrind are its back ends. No handler enters the loop or a
 * poll again: one that meets more work queues it, and the poll in progress takes it from there.
 */
#ifndef RUNNER_LOOP_H
#define RUNNER_LOOP_H

#include <poll.h>

#include "runner/session.h"

/* What makes the loop poll a back end. So do an interrupt, a child's end and a queued edge. */
struct wakeups {
	struct pollfd fds[2]; /* -1 unless the back end sets them */
	uint64_t deadline;    /* in ticks; UINT64_MAX unless the back end sets it */
};

/* The hooks get the state that was given to `loop_run`. */
struct backend {
	/* Starts the target or attaches to it, and calls `session_start_run`. */
	bool (*start)(void *state, struct session *session, GError **error);
	/* Called before every sleep. */
	void (*set_wakeups)(void *state, struct wakeups *wakeups);
	/* Called before every poll. If it is true, that poll is the last. */
	bool (*is_over)(void *state);
	/* Catches up with the target and answers it. `woken` has the descriptors' `revents`. */
	void (*poll)(void *state, const struct wakeups *woken, bool is_last);
	/* Signals all of the target's processes. NULL if they are not ours to signal. */
	void (*signal)(void *state, int signal_number);
	/* After the last poll: reaps the target or detaches, and delivers the run. */
	void (*finish)(void *state);
	/* Undoes `start`, however far that got. May be NULL. */
	void (*release)(void *state);
};

/*
 * Runs a session: `setup`, the target and `teardown`. Returns `session_status`; a run that failed
 * is delivered like any other. An error of ours gives -1, perhaps after a delivery.
 */
int loop_run(const struct backend *backend, void *state, struct runner *runner,
	     const struct session_request *request, GError **error);

#endif
