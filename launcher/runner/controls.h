/*
 * Control runs tell why the same work costs more CPU time: the baseline runs again alone, beside
 * helpers that stream through memory, and beside helpers that compute. The point itself runs
 * between them, to show that the loss is still there.
 */
#ifndef RUNNER_CONTROLS_H
#define RUNNER_CONTROLS_H

#include "runner/progress.h"
#include "runner/runner.h"
#include "store/store.h"

/*
 * Call it when the configuration has all its runs, and they are flushed. It makes the control runs
 * that are needed and fit the budget. A run that fails costs only the controls, so an error is one
 * of the result folder.
 */
bool controls_run(struct runner *runner, const struct plan *plan,
		  const struct configuration *configuration, struct store *store,
		  struct progress *progress, GError **error);

#endif
