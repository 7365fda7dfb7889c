/*
 * Where threads were blocked. Each poll unwinds the threads that sleep inside the window, from
 * outside and without waking them. The kernel's accounting says how long each was blocked in all,
 * and that time is shared out among the stacks that were seen.
 */
#include "base/clock.h"
#include "meters/meter.h"
#include "meters/sampling.h"
#include "meters/sleepers.h"
#include "preload/clock.h"

enum {
	TIME_SHARE = 100, /* looking takes at most 1% of one CPU */
	FREE_LOOKING_NS = 2000000,
	/* The first looks also read the unwind tables, and must not use up a short run's share. */
	FIRST_LOOKING_NS = 12000000,
	IDLE_KEY_SHIFT = 32,
};

struct thread_waits {
	struct weights weights; /* ticks, by stack */
	double total;
};

struct waits {
	struct samples *samples;
	struct window *window;
	struct weights weights; /* microseconds, by stack and whether the thread idled */
	double unseen_us;
	bool any_busy;
	uint64_t last_look;
	uint64_t last_poll;
	double credit_ns; /* the CPU time that looking may still take */
};

static void *prepare(const struct meter_context *context, GError **error G_GNUC_UNUSED)
{
	struct samples *samples = context->sampling->samples;
	if (!context->settings->frequency || context->settings->no_waits)
		return NULL;
	struct waits *waits = g_new(struct waits, 1);
	*waits = (struct waits){ samples, samples->window, WEIGHTS_EMPTY,
				 .credit_ns = FIRST_LOOKING_NS };
	return waits;
}

static void destroy(void *state)
{
	weights_clear(&((struct waits *)state)->weights);
	g_free(state);
}

static void free_thread_waits(void *part)
{
	weights_clear(&((struct thread_waits *)part)->weights);
	g_free(part);
}

static const struct part_type waits_part = { sizeof(struct thread_waits), free_thread_waits };

static struct thread_waits *thread_waits(struct thread *thread)
{
	struct thread_waits *part = task_part(&thread->parts, &waits_part);
	if (!part->weights.items.item_size)
		part->weights = WEIGHTS_EMPTY;
	return part;
}

static bool is_inside(const struct window *window, struct thread *thread)
{
	unsigned region;
	return window_whereabouts(window, thread, ticks_now(clock_is_slow()), &region) == INSIDE;
}

static void look_at(struct waits *waits, struct thread *thread, double weight)
{
	struct thread_waits *part = thread_waits(thread);
	uint32_t stack = sleeper_look(waits->samples, thread)->stack;
	/* The thread may have left the window just before it fell asleep. */
	if (stack && is_inside(waits->window, thread)) {
		uint64_t now = waits->window->now;
		double from = samples_seconds(waits->samples,
					      MAX(now - (uint64_t)weight, MIN(thread->born, now)));
		weights_add(&part->weights, stack, from, samples_seconds(waits->samples, now),
			    weight);
		weights_thin(&part->weights,
			     weights_most_per_thread(waits->window->tasks->threads.length));
		part->total += weight;
	}
}

static void poll_sleepers(void *state)
{
	struct waits *waits = state;
	const struct window *window = waits->window;
	double elapsed_ns = waits->last_poll
				    ? clock_seconds((double)(window->now - waits->last_poll)) * 1e9
				    : 0;
	if (waits->credit_ns < FREE_LOOKING_NS)
		waits->credit_ns += elapsed_ns / TIME_SHARE;
	waits->last_poll = window->now;
	if (!window_is_open(window))
		waits->last_look = window->now;
	if (!window_is_open(window) || waits->credit_ns <= 0)
		return;

	double weight = (double)(window->now - MAX(waits->last_look, window->since));
	uint64_t cpu_before = system_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	FOR_EACH_THREAD(thread, &window->tasks->threads) {
		if (!thread->ended && is_inside(window, thread))
			look_at(waits, thread, weight);
	}
	waits->last_look = window->now;
	waits->credit_ns -= (double)(system_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before);
}

static void forget(void *state, struct thread *thread)
{
	struct waits *waits = state;
	if (!thread) {
		weights_clear(&waits->weights);
		waits->unseen_us = 0;
		waits->any_busy = false;
	} else if (task_part_find(&thread->parts, &waits_part)) {
		weights_clear(&thread_waits(thread)->weights);
		thread_waits(thread)->total = 0;
	}
}

static void harvest(void *state, struct thread *thread, struct thread_summary *summary)
{
	struct waits *waits = state;
	struct thread_waits *part = thread_waits(thread);
	double blocked_us = isnan(summary->blocked_ns) ? clock_seconds(part->total) * 1e6
						       : summary->blocked_ns / 1e3;
	waits->any_busy |= summary->was_inside && !summary->idle;
	if (part->total <= 0 && !summary->idle)
		waits->unseen_us += blocked_us;
	struct profile_thread described = samples_describe_thread(thread);
	struct weight weight;
	FOR_EACH_WEIGHT(weight, &part->weights) {
		struct timed_weight timed = weights_timed(&part->weights, weight);
		timed.thread = &described;
		timed.value *= blocked_us / part->total;
		weights_add_timed(&waits->weights,
				  (uint64_t)summary->idle << IDLE_KEY_SHIFT | weight.key, timed);
	}
	forget(waits, thread);
}

static void collect(void *state, struct meter_output *output)
{
	struct waits *waits = state;
	struct run_profiles *profiles = output->profiles;
	profiles->wait = call_tree_new();
	profiles->idle = call_tree_new();
	g_autoptr(StackNamer) busy = stack_namer_new(waits->samples->stacks, profiles->wait);
	g_autoptr(StackNamer) idle = stack_namer_new(waits->samples->stacks, profiles->idle);
	double origin = samples_origin_seconds(waits->samples);
	struct weight weight;
	FOR_EACH_WEIGHT(weight, &waits->weights) {
		struct timed_weight timed = weights_timed(&waits->weights, weight);
		timed.seconds += origin;
		stack_namer_add_timed(weight.key >> IDLE_KEY_SHIFT && waits->any_busy ? idle : busy,
				      (uint32_t)weight.key, timed);
	}
	if (waits->unseen_us >= 1)
		call_tree_add_row(profiles->wait, "[not sampled]", FRAME_NATIVE, waits->unseen_us);
	if (call_tree_total(profiles->idle) <= 0)
		g_clear_pointer(&profiles->idle, call_tree_free);
	forget(waits, NULL);
}

const struct meter offcpu_meter = {
	.only_profiles = true,
	.prepare = prepare,
	.poll = poll_sleepers,
	.harvest = harvest,
	.forget = forget,
	.collect = collect,
	.destroy = destroy,
};
