/* The back end for a target that was running before we came, and runs on when we have left. */
#ifndef RUNNER_ATTACH_H
#define RUNNER_ATTACH_H

#include "runner/attach_balance.h"
#include "runner/native.h"

struct attach {
	struct native native;
	struct balance balance;
	GArray *wanted;	  /* the IDs of the processes that are to get an agent */
	uint64_t arrived; /* when all hooks were set */
};

/* As `loop_run`. */
int attach_run(struct runner *runner, const struct session_request *request, GError **error);

/* The parts that the back end for a server under load shares. `state` starts with a struct attach.
 */
bool attach_start(struct attach *attach, struct session *session, pid_t pid, GError **error);
void attach_poll(void *state, const struct wakeups *woken, bool is_last);
/* Makes the next poll close the time bounds, so that marks made while we detach do not count. */
void attach_close_window(struct attach *attach);
void attach_leave(struct attach *attach);
void attach_release(void *state);

#endif
