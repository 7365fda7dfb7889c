/*
 * The sampler's open events. An attach needs two for each thread on each CPU, which can be more
 * than one process may have open, so child processes of ours then keep them.
 */
#ifndef METERS_SAMPLER_EVENTS_H
#define METERS_SAMPLER_EVENTS_H

#include <stdbool.h>
#include <stdint.h>

struct sampler_event {
	int fd;
	bool samples;	       /* or else it reports mappings, names, starts and ends */
	bool outside_affinity; /* its CPU is none that the target had at first */
	/* Its period, if its ring has no room for even one sample; or 0. */
	uint64_t period_without_room;
};

/* In samples. */
struct sample_losses {
	uint64_t all;
	uint64_t outside_affinity;
};

struct sampler_events;

/* `rings` is the number of descriptors that the sampler needs besides. */
struct sampler_events *sampler_events_new(unsigned rings);
void sampler_events_free(struct sampler_events *events);

/* Takes the descriptor, which may be closed on return. On failure errno says why. */
bool sampler_events_add(struct sampler_events *events, struct sampler_event event);
/* Enables or disables those that sample. */
void sampler_events_switch(const struct sampler_events *events, bool on);
struct sample_losses sampler_events_losses(const struct sampler_events *events);

#endif
