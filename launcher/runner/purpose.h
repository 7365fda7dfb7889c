/* What a run is for. */
#ifndef RUNNER_PURPOSE_H
#define RUNNER_PURPOSE_H

/* A timed run is neither sampled nor polled. */
enum run_purpose {
	RUN_TIMED_AND_PROFILED,
	RUN_TIMED,
	RUN_PROFILED,
};

#endif
