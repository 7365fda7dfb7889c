/*
 * The CPU time of the command of --load. Where lines or times bound the window, only that part of
 * its run counts, since a client may prepare at length before it loads the server.
 */
#ifndef RUNNER_CLIENT_USAGE_H
#define RUNNER_CLIENT_USAGE_H

#include "model/model.h"
#include "window/window.h"

/* Times are ticks, and amounts are seconds. */
struct client_usage {
	pid_t pid;
	uint64_t opened; /* 0 while its time does not count */
	double cpu_at_opening;
	double cpu, seconds; /* up to the last closing */

	/* In a profiled run we look at its threads now and then. */
	uint64_t last_look;
	GHashTable *thread_cpu; /* by thread ID, the total at that look; or NULL */
	double busiest,
		looked_at; /* the CPU time of each interval's busiest thread, and their length */
};

/* Call it after each poll of the window but the last. */
void client_usage_poll(struct client_usage *usage, const struct window *window, bool is_profiled);
/* Reaps the client, which has ended, and returns its status from wait4. */
int client_usage_reap(struct client_usage *usage, const struct window *window,
		      struct client_metrics *metrics);
void client_usage_clear(struct client_usage *usage);

#endif
