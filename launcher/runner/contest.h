/* The state of paired runs, and one run of one side. */
#ifndef RUNNER_CONTEST_H
#define RUNNER_CONTEST_H

#include "runner/progress.h"
#include "runner/runner.h"
#include "store/store.h"

struct contestant {
	const char *label;
	struct plan *plan; /* both have the same configurations and thread counts */
	struct store *store;
};

/* One thread count of one configuration, on both sides. */
struct pairing {
	guint configuration;
	int threads;
	int first;  /* the side that last went first */
	int rounds; /* of each block, once the budget has decided that; else 0 */
};

struct contest {
	const struct contestant *sides;
	struct runner *runner;
	struct progress progress;
	GArray *pairings;
	int repeat;    /* the rounds that were asked for; with 0, the verdict and `budget` decide */
	double budget; /* in seconds */
	int pass;      /* from 1; warm-up passes come before that */
	bool profiling; /* the profiled runs come between those */
	int runs;
	int failures;
	int status;

	bool in_blocks;		   /* each pass is a block: see server_blocks.h */
	struct server *servers[2]; /* by side; NULL while it has none */
	int newest_server;	   /* the side whose server started last */
};

struct configuration *contest_configuration(const struct contest *contest, int side,
					    const struct pairing *pairing);
/* Whether profiled runs come on top of the pairing's timed ones. */
bool contest_profiles_apart(const struct contest *contest, const struct pairing *pairing);
bool contest_wants_profiled_run(const struct contest *contest, int side,
				const struct pairing *pairing, int most);

/* Under --load it starts the side's server if need be, and leaves that running. */
bool contest_run(struct contest *contest, int side, const struct pairing *pairing, bool is_warm_up,
		 GError **error);
bool contest_stop_servers(struct contest *contest, GError **error);

#endif
