/* --pin and --limit-cpus. The agent pins the threads that it sees start, and we pin the rest. */
#ifndef RUNNER_PLACEMENT_H
#define RUNNER_PLACEMENT_H

#include "plan/plan.h"
#include "preload/shared.h"
#include "target/tasks.h"

struct placement {
	const struct settings *settings;
	const GArray *cpus; /* in the order of use; NULL without those options */
	struct shared *shared;
	cpu_set_t used;
};

/*
 * Chooses the CPUs for a thread count, and tells the agent. Under --limit-cpus it confines the
 * threads of `tasks`, which may be NULL, and returns the CPUs; otherwise it returns NULL.
 */
const cpu_set_t *placement_choose(struct placement *placement, int threads, struct tasks *tasks);
/* Pins the threads that no agent has pinned in time. */
void placement_poll(const struct placement *placement, struct tasks *tasks, uint64_t now);
void placement_agent_pinned(const struct placement *placement, struct thread *thread, int cpu);
/* Frees the place that `placement_poll` gave the thread, if any. */
void placement_release(const struct placement *placement, struct thread *thread);

#endif
