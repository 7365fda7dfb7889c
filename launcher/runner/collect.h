/* Ends a native run: collects the meters' figures, checks that they can be believed, and delivers.
 */
#ifndef RUNNER_COLLECT_H
#define RUNNER_COLLECT_H

#include "runner/inferior.h"

/* `life` is NULL unless the run was the target's whole life. */
void collect_run(struct inferior *inferior, const struct whole_life *life);

#endif
