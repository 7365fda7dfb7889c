/* How many profiled runs a thread count gets on top of its timed ones, and what they show. */
#ifndef RUNNER_PROFILED_RUNS_H
#define RUNNER_PROFILED_RUNS_H

#include "model/result.h"
#include "plan/types.h"

/* `planned`, unless a resumed result has gone the other way: its runs must all be alike. */
bool profiled_runs_are_apart(const struct result *result, bool planned);
/* Whether the point, which may be NULL, needs another. Unless asked, it gets `most` at most. */
bool profiled_runs_want_more(const struct point *point, const struct settings *settings, int most);
/* Whether they found a contended line or lock that a run with origins might name. */
bool profiled_runs_want_origins(const struct point *point);
/* The samples that the point's profiled runs have taken, and how long those runs took. */
double profiled_runs_samples(const struct point *point, double *seconds);
/* The point may be NULL. */
enum agent_need profiled_runs_agent_need(const struct point *point);

#endif
