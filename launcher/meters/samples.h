/* Takes samples from any sampler, keeps those inside the window, and unwinds them. */
#ifndef METERS_SAMPLES_H
#define METERS_SAMPLES_H

#include "meters/deep_stacks.h"
#include "meters/region_paths.h"
#include "meters/stacks.h"
#include "model/profiles.h"
#include "target/code.h"
#include "window/window.h"

struct samples {
	struct window *window;
	struct code *code;
	struct region_paths *regions;
	struct stacks *stacks;
	struct chain chain;
	struct weights weights; /* of harvested threads, and what others have handed over */
	uint64_t origin;	/* of the weights' times */
	uint64_t period_ns;
	size_t stack_dump_size; /* 0 unless perf_event samples */
	bool rereads_mappings;	/* from /proc, as perf's mmap records are absent or were lost */
	uint32_t last_stack; /* the user frames of the last sample; STACK_EMPTY if it was dropped */
	struct deep_stacks deep;
	/* In periods. */
	double lost;
	double owed_to_brief;
	double pooled_for_brief;
};

struct samples *samples_new(struct window *window, struct code *code, struct region_paths *regions,
			    struct stacks *stacks);
void samples_free(struct samples *samples);

void samples_add(struct samples *samples, struct thread *thread, const struct sample *sample);
/* Unwinds the snapshot into `samples->chain`. */
enum unwind_end samples_unwind(struct samples *samples, struct process *process,
			       const struct snapshot *snapshot);

/* For a thread that had the shorter period, of that weight, for all its life. */
void samples_prefer_shorter_period(struct thread *thread, double weight);

/* Whether that frame of `samples->chain` is the agent's code. */
bool samples_frame_is_agents(const struct samples *samples, const struct process *process,
			     guint frame);

/*
 * The window's first opening is certain only when the run is over. Until then, weights count their
 * time from the earliest opening known when the first of them came; this converts ticks to that.
 */
double samples_seconds(struct samples *samples, uint64_t time);
/* What to add to such times at the end. The sum moves to a whole slice, so by at most half of one.
 */
double samples_origin_seconds(const struct samples *samples);
/* Call it for every thread that is harvested: a main thread leaves its name to its process. */
struct profile_thread samples_describe_thread(struct thread *thread);

/* See struct window_listener's `forget` and `confirm`. */
void samples_forget(struct samples *samples, struct thread *thread);
void samples_confirm(struct samples *samples);

/* `cpu_ns` is the thread's CPU time inside the window. */
void samples_harvest(struct samples *samples, struct thread *thread, double cpu_ns);

/* Makes `profiles->cpu` and `->regions`, sets the counts in `profile`, and starts afresh. */
void samples_collect(struct samples *samples, struct run_profiles *profiles,
		     struct sampling_metrics *profile);

#endif
