/* One start of the target under the tool. */
#ifndef RUNNER_CHARACTERIZE_TRIAL_H
#define RUNNER_CHARACTERIZE_TRIAL_H

#include "runner/characterize/server.h"
#include "runner/session.h"
#include "window/lines.h"

struct trial {
	/* Given by the caller. */
	const struct session_request *request;
	bool traffic_only; /* a run beside the measured ones, for the DRAM bytes alone */
	int input_fd;	   /* replaces the request's input, unless it is -1 */

	struct server *server;
	struct lines *lines;
	struct output *output;
	pid_t pid;
	bool has_run;
	int status; /* as a shell gives it */
	bool by_signal;
	bool timed_out;
	bool interrupted;
	gint64 kill_at;
};

/* Runs `setup`, the target and `teardown`. Whatever the result, clear the trial afterwards. */
bool trial_run(struct trial *trial, struct runner *runner, GError **error);
void trial_clear(struct trial *trial);
typedef struct trial Trial;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

#endif
