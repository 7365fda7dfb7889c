/* A meter measures one thing over the window and writes it into the run's record. */
#ifndef METERS_METER_H
#define METERS_METER_H

#include <sys/types.h>

#include "plan/plan.h"

struct meter_context {
	const struct settings *settings;
	pid_t pid;     /* the target */
	bool attached; /* it runs already; otherwise it is held before its exec */
	int threads;   /* the thread count asked for, or 0 */
};

/*
 * All calls come from the runner's one thread. Any member but `prepare` may be NULL.
 *
 * `open` and `close` alternate, and bracket the time in which any thread is inside. Where windows
 * are too short and many to follow, one pair spans many of them. The target waits during `open`
 * and `close` when it can, for at most a few seconds.
 */
struct meter {
	const char *name;
	/* An error stops the sweep: what merely cannot be measured is reported by `collect`. */
	void *(*prepare)(const struct meter_context *context, GError **error);
	void (*open)(void *state);
	void (*close)(void *state);
	/* Forgets what was measured so far: a marker fired, so that was not the window. */
	void (*discard)(void *state);
	/* Adds its keys to the run's record and starts afresh: one process may run many rounds. */
	void (*collect)(void *state, cJSON *run);
	void (*destroy)(void *state);
};

#endif
