/* Whether control runs would explain a point's loss, and what they show. */
#ifndef ANALYSIS_CONTROLS_H
#define ANALYSIS_CONTROLS_H

#include "model/result.h"

/* Whether its threads ran at once, and the work took clearly more CPU time. It needs no profile. */
bool controls_may_help(const struct result *result, const struct point *point);
/* Why they would not, as a clause for the user; or NULL. */
const char *controls_obstacle(const struct result *result, const struct point *point);
/* Whether much of that is left once the scaling is explained. */
bool controls_would_matter(const struct point *point);
/* The same, for a loss that is certain. */
bool controls_are_needed(const struct point *point);

/* The CPUs that the point kept busy beyond the baseline's. */
int controls_helper_count(const struct result *result, const struct point *point);

/* Fewer runs of each kind may all have had the luck to share nothing with the helpers. */
enum {
	CONTROL_RUNS_TO_EXCLUDE = 4
};

/* Ratios of CPU time per unit of work. */
struct control_findings {
	double beside_computing, beside_streaming; /* against alone, as measured */
	double core, memory; /* what each of them costs; 1 unless that is clear of the noise */
	/* The runs agree that a kind of helper can account for half of the growth. */
	bool explained;
	/* They agree that none can, and have shown the growth again. */
	bool excluded;
};

/* `growth` is the ratio that is to be explained. Each kind needs a run. */
struct control_findings controls_judge(const struct control_runs *runs, double growth);

#endif
