/* A session whose runs go into a store: what a sweep and paired runs share. */
#ifndef RUNNER_JOB_H
#define RUNNER_JOB_H

#include "runner/progress.h"
#include "runner/runner.h"
#include "store/store.h"

struct job {
	/* `job_run` sets `deliver`, `heartbeat`, `agent_need` and `context`, which is the job. */
	struct session_request request;
	struct store *store;
	struct progress *progress;
	bool is_warm_up;	      /* its runs are dropped */
	const GPtrArray *simulations; /* for --bandwidth simulate, or NULL */
	char *log;		      /* its path within the result folder, or NULL */
	bool logs_only_failures;
	int block;	    /* for its runs, or 0 */
	bool may_run_again; /* so a run that was suspended, or held up by its input, is dropped */
	bool was_dropped;   /* the last run delivered, for that reason */
	char *failure;	    /* of the last run delivered */
};

/* Finds what a configuration asks for that cannot be done here, before anything runs. */
bool job_check(const struct plan *plan, const struct configuration *configuration, GError **error);
/* As `loop_run`, with the back end that the plan calls for. */
int job_run(struct job *job, struct runner *runner, GError **error);
/* Closes the log and frees the texts. */
void job_clear(struct job *job);
typedef struct job Job;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

#endif
