/* A sweep's progress on stderr: one line that is rewritten on a terminal, plain lines elsewhere. */
#ifndef RUNNER_PROGRESS_H
#define RUNNER_PROGRESS_H

#include <glib.h>
#include <stdbool.h>

#include "plan/types.h"
#include "runner/purpose.h"

struct progress {
	bool shown;
	bool on_terminal;
	int due;
	int begun;
	gint64 sweep_started;
	gint64 run_started;
	gint64 last_drawn;
	int spoilt_runs; /* in a row: suspended, or held up by their input */
	char label[200];
};

struct progress progress_start(bool shown, int runs_due);
void progress_begin_run(struct progress *progress, const struct configuration *configuration,
			int threads, enum run_purpose purpose, bool is_warm_up);
/* For a run of any other purpose, which is shown after the thread count unless it is NULL. */
void progress_begin_extra(struct progress *progress, const struct configuration *configuration,
			  int threads, const char *purpose);
void progress_refresh(struct progress *progress);
/* Makes room for other text. */
void progress_erase(struct progress *progress);
/* Prints a notice in the middle of a run, over any line of progress. */
void progress_announce(const char *notice);

#endif
