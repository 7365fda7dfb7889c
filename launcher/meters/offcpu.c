/*
 * Where threads were blocked. Each poll unwinds the threads that sleep inside the window, from
 * outside and without waking them. The kernel's accounting says how long each was blocked in all,
 * and that time is shared out among the stacks that were seen.
 */
#include <sys/uio.h>

#include "base/clock.h"
#include "meters/meter.h"
#include "meters/sampling.h"
#include "preload/arch.h"
#include "preload/clock.h"

enum {
	TIME_SHARE = 100, /* looking takes at most 1% of one CPU */
	FREE_LOOKING_NS = 2000000,
	CHUNK_SIZE = 4096,
	IDLE_KEY_SHIFT = 32,
};

struct thread_waits {
	struct weights weights; /* ticks, by stack */
	double total;
	/* A thread that has not run since the last look is where it was. */
	char last_schedstat[64];
	uint32_t last_stack;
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

struct live_stack {
	pid_t pid;
	uint64_t address; /* of the chunk, or 0 */
	uint64_t words[CHUNK_SIZE / sizeof(uint64_t)];
};

static void *prepare(const struct meter_context *context, GError **error G_GNUC_UNUSED)
{
	struct samples *samples = context->sampling->samples;
	if (!context->settings->frequency || context->settings->no_waits)
		return NULL;
	struct waits *waits = g_new(struct waits, 1);
	*waits = (struct waits){ samples, samples->window, WEIGHTS_EMPTY,
				 .credit_ns = FREE_LOOKING_NS };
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

static bool read_live_word(void *context, uint64_t address, uint64_t *word)
{
	struct live_stack *stack = context;
	uint64_t chunk = address & ~(uint64_t)(CHUNK_SIZE - 1);
	struct iovec to = { stack->words, CHUNK_SIZE };
	struct iovec from = { GSIZE_TO_POINTER(chunk), CHUNK_SIZE };
	if (chunk != stack->address)
		stack->address =
			process_vm_readv(stack->pid, &to, 1, &from, 1, 0) == CHUNK_SIZE ? chunk : 0;
	*word = stack->words[address % CHUNK_SIZE / sizeof *word];
	return stack->address && address % sizeof *word == 0;
}

/* STACK_EMPTY if the thread is not asleep, or woke while its stack was being read. */
static uint32_t sleeping_stack(struct waits *waits, struct thread *thread)
{
	pid_t pid = thread->process->pid;
	struct live_stack live;
	struct snapshot snapshot = { .known_registers = 1U << ARCH_STACK_POINTER,
				     .read_word = read_live_word,
				     .context = &live };
	struct sleeper before, after;
	live.pid = thread->tid;
	live.address = 0;
	if (!proc_sleeping_at(pid, thread->tid, &before))
		return STACK_EMPTY;
	snapshot.pc = before.pc;
	snapshot.registers[ARCH_STACK_POINTER] = before.sp;
	/* On x86-64, vfork keeps its return address there, since the child overwrites the stack. */
	snapshot.registers[ARCH_FIRST_ARGUMENT] = before.first_argument;
	snapshot.known_registers |= (uint32_t)before.in_system_call << ARCH_FIRST_ARGUMENT;
	enum unwind_end end = samples_unwind(waits->samples, thread->process, &snapshot);
	if (!proc_sleeping_at(pid, thread->tid, &after) || after.sp != before.sp ||
	    after.pc != before.pc || samples_frame_is_agents(waits->samples, thread->process, 0))
		return STACK_EMPTY;
	return stacks_from_chain(waits->samples->stacks, &waits->samples->chain, end);
}

static bool is_inside(const struct window *window, struct thread *thread)
{
	unsigned region;
	return window_whereabouts(window, thread, ticks_now(clock_is_slow()), &region) == INSIDE;
}

static void look_at(struct waits *waits, struct thread *thread, double weight)
{
	struct thread_waits *part = thread_waits(thread);
	char schedstat[sizeof part->last_schedstat] = "";
	proc_read(thread->process->pid, thread->tid, "schedstat", schedstat, sizeof schedstat);
	if (!part->last_stack || strlen(schedstat) <= strlen("0 0 0\n") ||
	    !g_str_equal(schedstat, part->last_schedstat)) {
		part->last_stack = sleeping_stack(waits, thread);
		memcpy(part->last_schedstat, schedstat, sizeof schedstat);
	}
	/* The thread may have left the window just before it fell asleep. */
	if (part->last_stack && is_inside(waits->window, thread)) {
		uint64_t now = waits->window->now;
		double from = samples_seconds(waits->samples,
					      MAX(now - (uint64_t)weight, MIN(thread->born, now)));
		weights_add(&part->weights, part->last_stack, from,
			    samples_seconds(waits->samples, now), weight);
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
	waits->credit_ns = MIN(waits->credit_ns + elapsed_ns / TIME_SHARE, FREE_LOOKING_NS);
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
	.prepare = prepare,
	.poll = poll_sleepers,
	.harvest = harvest,
	.forget = forget,
	.collect = collect,
	.destroy = destroy,
};
