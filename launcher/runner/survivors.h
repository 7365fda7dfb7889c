/*
 * The processes that a run has left running. They may be finishing the target's output, or be a
 * daemon that is meant to stay, so they are never signalled. But while they work they would slow
 * the next run, which therefore waits for them.
 */
#ifndef RUNNER_SURVIVORS_H
#define RUNNER_SURVIVORS_H

#include <glib.h>
#include <stdbool.h>

/*
 * Returns once all processes in the array of pid_t have ended or are idle, and empties it. It fails
 * if one is still busy after `timeout` seconds, or after a default if that is 0.
 */
bool survivors_wait(GArray *pids, double timeout, GError **error);

#endif
