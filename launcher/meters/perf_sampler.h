/* Samples from outside, through perf events that the target's threads inherit, one for each CPU. */
#ifndef METERS_PERF_SAMPLER_H
#define METERS_PERF_SAMPLER_H

#include "perf/record.h"
#include "plan/plan.h"

struct perf_sampler;

/*
 * Makes the rings, sized by the CPUs that the target can use. The error says why perf_event is not
 * to be had, and how to get it.
 */
struct perf_sampler *perf_sampler_new(const struct settings *settings, pid_t target,
				      GError **error);
void perf_sampler_free(struct perf_sampler *sampler);

/*
 * Covers this thread and all that it starts; a process that is `held` from its exec on. Mappings,
 * names, starts and ends are always reported, and samples while the sampler is on.
 */
bool perf_sampler_follow(struct perf_sampler *sampler, pid_t tid, bool held, GError **error);
void perf_sampler_switch(struct perf_sampler *sampler, bool on);
/*
 * Gives up switching, which makes new threads cheaper. For a sampler of time that follows no thread
 * yet.
 */
void perf_sampler_keep_on(struct perf_sampler *sampler);

/*
 * Samples one thread, and all that it starts from now on, at a second and shorter period too. Its
 * samples are told apart by their stack dumps, which are half the size.
 */
bool perf_sampler_start_shorter(struct perf_sampler *sampler, pid_t tid, uint64_t period);
void perf_sampler_stop_shorter(struct perf_sampler *sampler);
bool perf_sampler_is_shorter(const struct perf_sampler *sampler, const struct perf_record *sample);

/* Readable when a ring is filling up. */
int perf_sampler_fd(const struct perf_sampler *sampler);

/* Hands over the records up to a time in ticks, oldest first. */
typedef void (*record_handler)(void *context, const struct perf_record *record, uint64_t time);
void perf_sampler_drain(struct perf_sampler *sampler, uint64_t until, record_handler handler,
			void *context);

struct perf_sampler_facts {
	size_t copy_size;
	uint64_t period;
	bool sees_kernel;
	uint64_t lost;			/* records, so far */
	uint64_t lost_outside_affinity; /* those on CPUs that the target did not have at first */
	uint64_t throttled;
	bool cores_lack_event; /* some of the target's cores lack the sampled event */
	bool lacks_cpus;       /* some have come online since the rings were made */
};

struct perf_sampler_facts perf_sampler_facts(const struct perf_sampler *sampler);

#endif
