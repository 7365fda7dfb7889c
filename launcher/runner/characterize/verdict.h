/* What became of a run under Valgrind: its window, and whether its figures can be believed. */
#ifndef RUNNER_CHARACTERIZE_VERDICT_H
#define RUNNER_CHARACTERIZE_VERDICT_H

#include "runner/characterize/server.h"
#include "runner/session.h"

/*
 * Sets the run's failure, window, threads and operations. A fault that is not the target's own
 * fails the session. `pid` is the target's first process.
 */
void verdict_record(struct session *session, const struct server *server, pid_t pid);

#endif
