/* What became of a trial: its window, and whether its figures can be believed. */
#ifndef RUNNER_CHARACTERIZE_VERDICT_H
#define RUNNER_CHARACTERIZE_VERDICT_H

#include "runner/characterize/trial.h"

/*
 * Sets "status", "failure", "window", "threads_seen", "operations" and warnings. Fails if the fault
 * is not the target's own, which should stop a sweep.
 */
bool verdict_record(const struct trial *trial, cJSON *run, GError **error);

#endif
