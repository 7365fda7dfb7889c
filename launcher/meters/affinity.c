/*
 * The CPUs that the working threads may use. --pin, or taskset in the command, can leave them fewer
 * than we have, and their turns would then pass for a serial part of the program.
 */
#include <sched.h>

#include "meters/meter.h"

enum {
	/* A wrapper has hardly this many samples before it narrows the affinity. */
	FIRST_LOOK = 8,
	SAMPLES_APART = 256,
};

static const double LEAST_QUEUEING = 0.25;

struct affinity {
	int working; /* threads */
	cpu_set_t cpus;
};

static const struct part_type sample_count_part = { sizeof(unsigned), g_free };

static void *prepare(const struct meter_context *context, GError **error G_GNUC_UNUSED)
{
	return context->profiled && context->threads && !context->client
		       ? g_new0(struct affinity, 1)
		       : NULL;
}

static void take_sample(void *state, struct thread *thread,
			const struct sample *sample G_GNUC_UNUSED)
{
	struct affinity *affinity = state;
	unsigned *count = task_part(&thread->parts, &sample_count_part);
	cpu_set_t own;
	if (++*count % SAMPLES_APART != FIRST_LOOK ||
	    sched_getaffinity(thread->tid, sizeof own, &own) != 0)
		return;
	affinity->working += *count == FIRST_LOOK;
	CPU_OR(&affinity->cpus, &affinity->cpus, &own);
}

/* Threads that each have a CPU of their own, or that come one after another, are not limited. */
static void collect(void *state, struct meter_output *output)
{
	struct affinity *affinity = state;
	int cpus = CPU_COUNT(&affinity->cpus);
	const struct thread_time *time = &output->run->metrics.time;
	if (cpus < affinity->working && time->runnable > LEAST_QUEUEING * time->cpu)
		output->run->usable_cpus = cpus;
	*affinity = (struct affinity){ 0 };
}

const struct meter affinity_meter = {
	.only_profiles = true,
	.prepare = prepare,
	.sample = take_sample,
	.collect = collect,
	.destroy = g_free,
};
