/* Whether a profiled run's rate was steady: warm-ups, stalls and drifts inside the window. */
#ifndef ANALYSIS_STEADINESS_H
#define ANALYSIS_STEADINESS_H

#include "model/result.h"

/*
 * Uses up the series' progress, and adds its warm-up, its stalls and the warnings. Without
 * operations it goes by CPU time. Then a run must be one that `gives_rate`, as a server's or one
 * with a score does: any other may have what phases it likes, unless one thread stalls the rest.
 */
void steadiness_judge(struct run *run, struct run_profiles *profiles, bool gives_rate);

#endif
