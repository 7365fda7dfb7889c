/* All the meters of one session, driven as one. meter.h says what a meter is. */
#ifndef METERS_METERS_H
#define METERS_METERS_H

#include "meters/meter.h"
#include "target/code.h"

struct meters;
struct samples;

/* All of it is borrowed. The window leads to the settings, the tasks and the channel. */
struct meters_setup {
	struct window *window;
	struct code *code;
	const struct event_list *events;
	bool attached; /* the target runs already; otherwise it is held before its exec */
	int threads;   /* the thread count asked for, or 0 */
	bool profiled; /* otherwise the run is timed, and nothing may disturb the target */
	enum agent_need agent_need; /* unless AGENT_NEEDED, the target has no agent */
	pid_t client;		    /* the command of --load, or 0 */
};

struct meters *meters_new(const struct meters_setup *setup, GError **error);
void meters_free(struct meters *meters);

/* Starts to follow the target, and starts the window's clock. Call `window_choose` first. */
bool meters_start(struct meters *meters, GError **error);
/* Makes all later rounds of shumai_run timed ones. Call it between two rounds. */
void meters_stop_profiling(struct meters *meters);
/* Drops what was gathered between two rounds of shumai_run. Call it before the window's poll. */
void meters_start_round(struct meters *meters);

/* For the tasks' listener. These tell the window too. */
void meters_thread_started(struct meters *meters, struct thread *thread);
void meters_thread_ended(struct meters *meters, struct thread *thread);
void meters_thread_retiring(struct meters *meters, struct thread *thread);

/* Call it for every message, once the thread's own record is updated, but before `tasks_end`. */
void meters_message(struct meters *meters, struct thread *thread, const struct message *message);

/* Readable when `meters_drain` is due; or -1. */
int meters_fd(const struct meters *meters);
/* Takes perf's records and the agent's stack snapshots, up to the window's last poll. */
void meters_drain(struct meters *meters);
/* Brings the meters, and what the agent is told, into line with the window. */
void meters_settle(struct meters *meters);
/* The same while `thread` waits for the answer to `message`, so that its readings are exact. */
void meters_settle_waiting(struct meters *meters, struct thread *thread,
			   const struct message *message);
/* The periodic work: checkpoints, scans of /proc, and looks at sleeping threads. */
void meters_poll(struct meters *meters);
/* Reads every thread now. */
void meters_checkpoint(struct meters *meters);
/* When the meters last saw the window open, in ticks; or 0. */
uint64_t meters_opened_at(const struct meters *meters);

/* Whether perf_event samples, and so reports every mapping, start and end. */
bool meters_use_perf(const struct meters *meters);
/* For the ptrace sampler. */
struct sampling *meters_sampling(const struct meters *meters);
struct samples *meters_samples(const struct meters *meters);
/* Names ptrace as the run's sampler. */
void meters_sampled_by_ptrace(struct meters *meters);

/*
 * Fills in the run and its profiles, and starts afresh. `life` is NULL unless the run was the
 * target's whole life. Returns false if no window opened.
 */
bool meters_collect(struct meters *meters, const struct whole_life *life, struct run *run,
		    struct run_profiles *profiles);

#endif
