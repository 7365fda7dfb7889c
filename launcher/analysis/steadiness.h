/* Whether a profiled run's rate was steady: warm-ups, stalls and drifts inside the window. */
#ifndef ANALYSIS_STEADINESS_H
#define ANALYSIS_STEADINESS_H

#include "model/result.h"

/* Uses up the series' progress, and adds its warm-up, its stalls and the warnings. */
void steadiness_judge(struct run *run, struct run_profiles *profiles);

#endif
