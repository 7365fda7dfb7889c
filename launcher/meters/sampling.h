/* Chooses the sampler, and turns what it and the agent deliver into tasks, mappings and samples. */
#ifndef METERS_SAMPLING_H
#define METERS_SAMPLING_H

#include "meters/samples.h"
#include "meters/usage_report.h"

struct sampling;

/* An error only if the sampler that was asked for cannot be had. */
struct sampling *sampling_new(struct samples *samples, GError **error);
void sampling_free(struct sampling *sampling);

/* Whether perf_event does the sampling, and so reports every mapping, start and end. */
bool sampling_uses_perf(const struct sampling *sampling);
/* Before the first thread is followed: whether it is sampled from its start. */
void sampling_expect(struct sampling *sampling, bool on);
/* See perf_sampler_follow. */
bool sampling_follow(struct sampling *sampling, pid_t tid, bool held, GError **error);
/* Readable when a drain is due; or -1. */
int sampling_fd(const struct sampling *sampling);

/* Switches sampling on or off, as the window wants. */
void sampling_update(struct sampling *sampling);
/* Takes all up to the window's last poll. */
void sampling_drain(struct sampling *sampling);

/* Names the sampler in the record when it is neither perf_event nor the agent's timers. */
void sampling_set_name(struct sampling *sampling, const char *name);

/* Sets "profile", and the CPU and region profiles. */
void sampling_collect(struct sampling *sampling, const struct cpu_totals *totals,
		      struct run_profiles *profiles, cJSON *run);

#endif
