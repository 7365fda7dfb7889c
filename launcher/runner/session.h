/* One start of the target, or one attach to it, and the runs that it yields. */
#ifndef RUNNER_SESSION_H
#define RUNNER_SESSION_H

#include "plan/plan.h"
#include "store/profiles.h"
#include "symbolizer/symbolizer.h"

/* What lasts from one session to the next. Make it before any other thread starts. */
struct runner;

struct runner *runner_new(void);
void runner_free(struct runner *runner);
typedef struct runner Runner;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runner, runner_free)

struct symbolizer *runner_symbolizer(const struct runner *runner);

/* Finds what a configuration asks for that this machine cannot do, before anything runs. */
bool runner_check(const struct configuration *configuration, GError **error);

struct session_request {
	const struct plan *plan;
	const struct configuration *configuration;
	int threads; /* 0: none was asked for */
	int log_fd;  /* for the target's output; -1 passes its input and output through */

	/* Takes the record of a run. The profiles are borrowed. */
	bool (*deliver)(void *context, int threads, cJSON *run, const struct run_profiles *profiles,
			GError **error);
	/*
	 * For a program that calls shumai_run, after each delivery: whether it is to run another
	 * round, and at which thread count. NULL: it runs one.
	 */
	bool (*next_round)(void *context, int *threads);
	/* Takes "load_results" or "cleanup_results". May be NULL. */
	bool (*deliver_notes)(void *context, const char *key, cJSON *notes, GError **error);
	/* Called a few times a second. May be NULL. */
	void (*heartbeat)(void *context);
	void *context;
};

/*
 * Runs `setup`, the target and `teardown`. Returns the target's status as a shell gives it, or 124
 * after a timeout; a run that failed is delivered like any other. An error of ours, which should
 * stop a sweep, gives -1, perhaps after a delivery. After Ctrl-C, `interrupts_seen` says so.
 */
int session_run(struct runner *runner, const struct session_request *request, GError **error);

/* Frees the members. */
void run_profiles_clear(struct run_profiles *profiles);

#endif
