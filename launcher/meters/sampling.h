/* Chooses the sampler, and turns what it and the agent deliver into tasks, mappings and samples. */
#ifndef METERS_SAMPLING_H
#define METERS_SAMPLING_H

#include "meters/brief_processes.h"
#include "meters/heap_blocks.h"
#include "meters/samples.h"

typedef void sample_handler(void *context, struct thread *thread, const struct sample *sample);

struct sampling {
	struct window *window;
	sample_handler *deliver; /* takes every sample */
	void *context;
	struct perf_sampler *perf; /* or NULL; it reports every mapping, start and end too */
	char *why_not_perf;
	enum sampler_kind kind;
	bool stopped;
	struct samples *samples;
	struct heap_blocks *heap;     /* NULL unless the allocator is watched */
	struct brief_processes brief; /* its `perf` is NULL unless perf_event samples time */
	GArray *snapshots;	      /* those of the drain in progress, newest first */
};

/* An error only if the sampler that was asked for cannot be had. */
struct sampling *sampling_new(struct window *window, struct code *code, sample_handler *deliver,
			      void *context, GError **error);
void sampling_free(struct sampling *sampling);

/* Follows a target that is held before its exec, or finds and follows an attached one's threads. */
bool sampling_start(struct sampling *sampling, bool attached, GError **error);
void sampling_switch(struct sampling *sampling, bool on);
/*
 * Ends all sampling for good, the agent's timers too. Even a disabled perf event slows the start of
 * a thread, so the events are closed, and from then on the agent reports new threads.
 */
void sampling_stop(struct sampling *sampling);

/* Readable when a drain is due; or -1. */
int sampling_fd(const struct sampling *sampling);
/* Takes all records and snapshots up to the window's last poll. */
void sampling_drain(struct sampling *sampling);

#endif
