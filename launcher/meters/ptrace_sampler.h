/*
 * Samples by stopping threads for a moment, where neither perf_event nor the agent's timers can.
 */
#ifndef METERS_PTRACE_SAMPLER_H
#define METERS_PTRACE_SAMPLER_H

#include "meters/sampling.h"

struct ptrace_sampler;

/* Beside perf_event, the sampler takes only stacks that are too deep for perf's stack dump. */
struct ptrace_sampler *ptrace_sampler_new(struct sampling *sampling, bool beside_perf);
void ptrace_sampler_free(struct ptrace_sampler *sampler);

/*
 * Hands on the samples that were taken before the window's last poll, and takes new ones if they
 * are due. Returns when the next call is, or UINT64_MAX.
 */
uint64_t ptrace_sampler_tick(struct ptrace_sampler *sampler);

/* Whether there was any thread for it to sample; never beside perf_event. */
bool ptrace_sampler_was_needed(const struct ptrace_sampler *sampler);
bool ptrace_sampler_has_sampled(const struct ptrace_sampler *sampler);
/* Why some process could not be sampled, or NULL. */
const GError *ptrace_sampler_refusal(const struct ptrace_sampler *sampler);

#endif
