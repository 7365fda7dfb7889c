/* What lasts from one session to the next, and what a session is asked to do. */
#ifndef RUNNER_RUNNER_H
#define RUNNER_RUNNER_H

#include "hooks/probes.h"
#include "model/model.h"
#include "model/profiles.h"
#include "perf/events.h"
#include "runner/purpose.h"

struct runner {
	struct symbolizer *symbolizer;
	GHashTable *caches;    /* struct configuration_cache, by configuration */
	struct server *server; /* under --load, from the first run that needs it; else NULL */
	GArray *survivors;     /* pid_t: what the last launch has left running */
};

/* Blocks the signals that the event loop reads, so call it before any other thread starts. */
struct runner *runner_new(void);
void runner_free(struct runner *runner);
typedef struct runner Runner;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runner, runner_free)

struct configuration_cache {
	struct event_list *events;
	struct probes *probes;
	GArray *cpus; /* NULL without --pin and --limit-cpus */
};

/* Valid until the next call. */
const struct configuration_cache *
runner_cache(struct runner *runner, const struct configuration *configuration, GError **error);

/* All callbacks but `deliver` may be NULL. */
struct session_request {
	const struct plan *plan;
	const struct configuration *configuration;
	int threads; /* 0: none was asked for */
	int log_fd;  /* for the target's output; -1 passes its input and output through */

	/* Takes the run, and borrows its profiles. */
	bool (*deliver)(void *context, int threads, struct run *run,
			const struct run_profiles *profiles, GError **error);
	/* After each round of shumai_run: whether another follows, and at which thread count. */
	bool (*next_round)(void *context, int *threads);
	/* Borrows what the target gave to shumai_note, if it gave anything. */
	bool (*deliver_notes)(void *context, const struct notes *notes, GError **error);
	/* Called after every poll of the target. */
	void (*heartbeat)(void *context);
	void *context;

	enum run_purpose purpose;   /* `next_round` may turn RUN_PROFILED into RUN_TIMED */
	enum agent_need agent_need; /* of a timed run */
	int side;		    /* of a comparison: 0 or 1 */
	bool origins;		    /* a profiled run is to record where heap blocks are made */
};

#endif
