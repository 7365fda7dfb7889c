/* When the target must stop: on Ctrl-C, after --timeout, or after an error of ours. */
#ifndef RUNNER_LIMITS_H
#define RUNNER_LIMITS_H

#include <stdint.h>

#include "target/interrupts.h"

struct limits {
	double timeout;	    /* of one run, in seconds; 0 for none */
	double grace;	    /* seconds from the first signal to SIGKILL */
	bool in_foreground; /* the target has our input and output */
	uint64_t started;   /* the tick that the timeout counts from */

	uint64_t kill_at; /* 0 until the target is asked to stop */
	bool timed_out;
	bool interrupted;
	bool suspended; /* in this run */
};

/* Starts a run's timeout. */
void limits_start(struct limits *limits, uint64_t now);
/* Whether we were stopped and continued in this run. If so, its timeout counts from then. */
bool limits_were_suspended(struct limits *limits);

/* These two return the signal that the target is to get now, if any. */
struct interrupt limits_take_interrupt(struct limits *limits);
struct interrupt limits_enforce(struct limits *limits, bool has_failed);

/* The tick at which `limits_enforce` next has something to do, or UINT64_MAX. */
uint64_t limits_deadline(const struct limits *limits);
/* Whether the processes that outlive the target are to be killed. */
bool limits_kill_survivors(const struct limits *limits);

#endif
