/* The back end for a target that runs under Valgrind. A trial is one such run. */
#ifndef RUNNER_CHARACTERIZE_TRIAL_H
#define RUNNER_CHARACTERIZE_TRIAL_H

#include "runner/characterize/server.h"
#include "runner/session.h"

struct trial {
	/* Given by the caller. */
	const struct session_request *request;
	bool traffic_only; /* a run beside the measured ones, for the DRAM bytes alone */
	int input_fd;	   /* replaces the request's input, unless it is -1 */
	/* Adds the tool's findings to the run before its delivery. May be NULL. */
	void (*describe)(const struct trial *trial, struct run *run, struct run_profiles *profiles);
	double timeout; /* replaces --timeout, unless it is 0 */

	struct server *server; /* lasts until `trial_clear` */
	struct session *session;
	pid_t pid;
};

/* As `loop_run`. Whatever the result, clear the trial afterwards. */
int trial_run(struct trial *trial, struct runner *runner, GError **error);
void trial_clear(struct trial *trial);
typedef struct trial Trial;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

#endif
