/* Turns the evidence into a run's `locks` and `waits`, and its two flamegraphs. */
#ifndef METERS_LOCKS_REPORT_H
#define METERS_LOCKS_REPORT_H

#include "meters/locks/evidence.h"

/* It scales the edges in place, so the evidence is spent afterwards. */
void locks_report(struct evidence *evidence, int threads_asked, struct run *run,
		  struct run_profiles *profiles);

#endif
