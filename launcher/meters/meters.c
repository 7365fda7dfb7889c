#include "meters/meters.h"

#include "base/clock.h"
#include "meters/sampling.h"

enum {
	/* Readings between the window's edges take at most one part in this many of a CPU. */
	CHECKPOINT_SHARE = 300,
	FIRST_CHECKPOINT_MS = 10,
	CHECKPOINT_MS = 100,
	SCAN_MS = 20,
	MANY_THREADS = 16,
};

#define METER_ROW(name) &name##_meter,
static const struct meter *const table[] = { METERS(METER_ROW) };

struct meters {
	struct meter_context context;
	struct window *window;
	struct sampling *sampling;
	void *states[G_N_ELEMENTS(table)]; /* NULL for a meter that sits out */
	bool open;
	bool has_read_inside;				/* a checkpoint has found the window open */
	uint64_t opened_at, next_checkpoint, next_scan; /* in ticks */
};

#define HAS_HOOK(meters, row, hook) ((meters)->states[row] && table[row]->hook)
/* Calls a hook of every meter that has it. */
#define CALL(meters, hook, ...)                                                                    \
	for (size_t row = 0; row < G_N_ELEMENTS(table); row++) {                                   \
		if (HAS_HOOK(meters, row, hook))                                                   \
			table[row]->hook((meters)->states[row], ##__VA_ARGS__);                    \
	}

static void open_all(struct meters *meters)
{
	if (meters->open)
		return;
	meters->open = true;
	meters->opened_at = meters->window->now;
	CALL(meters, open);
}

static void close_all(struct meters *meters)
{
	for (size_t row = G_N_ELEMENTS(table); meters->open && row-- > 0;) {
		if (HAS_HOOK(meters, row, close))
			table[row]->close(meters->states[row]);
	}
	meters->open = false;
}

static void on_forget(void *context, struct thread *thread)
{
	struct meters *meters = context;
	if (!thread) {
		close_all(meters);
		meters->has_read_inside = false;
	}
	CALL(meters, forget, thread);
}

static void on_confirm(void *context)
{
	struct meters *meters = context;
	CALL(meters, confirm);
}

static void on_sample(void *context, struct thread *thread, const struct sample *sample)
{
	struct meters *meters = context;
	CALL(meters, sample, thread, sample);
}

struct meters *meters_new(const struct meters_setup *setup, GError **error)
{
	struct window *window = setup->window;
	GError *failure = NULL;
	struct meters *meters = g_new0(struct meters, 1);
	meters->window = window;
	meters->sampling = sampling_new(window, setup->code, on_sample, meters, &failure);
	meters->context = (struct meter_context){ window->settings,
						  window->tasks->root_pid,
						  setup->attached,
						  setup->threads,
						  window,
						  setup->events,
						  meters->sampling,
						  .profiled = setup->profiled,
						  .agent_need = setup->agent_need,
						  .client = setup->client };
	window->listener = (struct window_listener){ on_forget, on_confirm, meters };
	for (size_t row = 0; !failure && row < G_N_ELEMENTS(table); row++)
		meters->states[row] = table[row]->prepare(&meters->context, &failure);
	if (!failure)
		return meters;
	g_propagate_error(error, failure);
	meters_free(meters);
	return NULL;
}

void meters_free(struct meters *meters)
{
	CALL(meters, destroy);
	g_clear_pointer(&meters->sampling, sampling_free);
	g_free(meters);
}

bool meters_start(struct meters *meters, GError **error)
{
	struct window *window = meters->window;
	pid_t pid = meters->context.pid;
	if (!sampling_start(meters->sampling, meters->context.attached, error))
		return false;
	/* Counters open after the sampler, since they may take all remaining descriptors. */
	CALL(meters, start);
	/* A running target's usage so far is the baseline, read while no window is open yet. */
	if (meters->context.attached)
		meters_checkpoint(meters);
	/* Meters may be slow to open, and a whole run's clock must not be running meanwhile. */
	if (window_wants_samples_at_once(window) && window->wanted)
		open_all(meters);
	window_start(window, clock_now());
	tasks_add(window->tasks, pid, pid, 0, window->now);
	window->changed = false;
	window->changed_family = 0;
	meters->next_checkpoint = window->now + clock_ticks(FIRST_CHECKPOINT_MS / 1e3);
	meters_settle(meters);
	return true;
}

void meters_stop_profiling(struct meters *meters)
{
	meters->context.profiled = false;
	sampling_stop(meters->sampling);
	for (size_t row = 0; row < G_N_ELEMENTS(table); row++) {
		if (table[row]->only_profiles)
			g_clear_pointer(&meters->states[row], table[row]->destroy);
	}
}

void meters_start_round(struct meters *meters)
{
	CALL(meters, start_round);
}

void meters_thread_started(struct meters *meters, struct thread *thread)
{
	window_thread_started(meters->window, thread);
	CALL(meters, thread_started, thread);
}

void meters_thread_ended(struct meters *meters, struct thread *thread)
{
	CALL(meters, thread_ended, thread);
	window_thread_ended(meters->window, thread);
}

static void harvest(struct meters *meters, struct thread *thread)
{
	struct thread_summary summary = { NAN, NAN };
	CALL(meters, harvest, thread, &summary);
	window_harvest(meters->window, thread);
}

void meters_thread_retiring(struct meters *meters, struct thread *thread)
{
	harvest(meters, thread);
	window_release_slot(meters->window, thread);
}

void meters_message(struct meters *meters, struct thread *thread, const struct message *message)
{
	CALL(meters, message, thread, message);
}

/* Looks in /proc for tasks, unless perf's records tell of them all. */
static void scan(struct meters *meters)
{
	uint64_t now = meters->window->now;
	if (meters->sampling->perf && !meters->sampling->samples->rereads_mappings)
		return;
	tasks_scan(meters->window->tasks, now);
	meters->next_scan =
		now + MAX(clock_ticks(SCAN_MS / 1e3), (clock_now() - now) * CHECKPOINT_SHARE);
}

void meters_checkpoint(struct meters *meters)
{
	uint64_t start = clock_now();
	scan(meters);
	CALL(meters, checkpoint, NULL);
	meters->window->changed = false;
	meters->window->changed_family = 0;
	meters->has_read_inside |= window_is_open(meters->window);
	uint64_t rest = MIN((clock_now() - start) * CHECKPOINT_SHARE, clock_ticks(5));
	/* A connection's process ends with no last reading, and that must lose little of its life.
	 */
	if (meters->context.client && meters->context.profiled)
		rest = MIN(rest, start - MIN(start, meters->opened_at)) / 4;
	meters->next_checkpoint = start + MAX(clock_ticks(CHECKPOINT_MS / 1e3), rest);
}

static bool descends_from(const struct process *process, pid_t pid)
{
	while (process && process->pid != pid)
		process = process->parent;
	return process;
}

/*
 * A process waits for the readings at its window's edge, so those of all its siblings would slow a
 * server by the square of its processes. An attached target's periodic checkpoints read the rest.
 */
static void checkpoint_family(struct meters *meters, pid_t pid)
{
	const GQueue *threads = &meters->window->tasks->threads;
	unsigned others = 0;
	FOR_EACH_THREAD(thread, threads)
		others += !descends_from(thread->process, pid);
	if (!meters->context.attached || !meters->has_read_inside || others < MANY_THREADS) {
		meters_checkpoint(meters);
		return;
	}
	FOR_EACH_THREAD(thread, threads) {
		if (descends_from(thread->process, pid))
			CALL(meters, checkpoint, thread);
	}
	meters->window->changed_family = 0;
}

static bool holds_new_threads(const struct meters *meters)
{
	bool holds = meters->context.settings->window == WINDOW_THREADS;
	for (size_t row = 0; !holds && row < G_N_ELEMENTS(table); row++)
		holds = HAS_HOOK(meters, row, holds_new_threads) &&
			table[row]->holds_new_threads(meters->states[row]);
	return holds;
}

/* `open` and `close` may be slow, so they lie outside the checkpoints at the window's edges. */
void meters_settle(struct meters *meters)
{
	struct window *window = meters->window;
	struct shared *shared = window->channel->shared;
	bool open = window_is_open(window);
	if (open)
		open_all(meters);
	if (window->changed)
		meters_checkpoint(meters);
	else if (window->changed_family)
		checkpoint_family(meters, window->changed_family);
	if (!open)
		close_all(meters);
	sampling_switch(meters->sampling, window_wants_samples(window));
	shared->may_skip_threads = !meters->context.profiled;
	shared->wait_at_thread_edges = holds_new_threads(meters);
	shared->armed = window->armed ? window->source : SOURCE_NONE;
}

void meters_settle_waiting(struct meters *meters, struct thread *thread,
			   const struct message *message)
{
	bool before = message->kind == MESSAGE_COUNT_BEFORE;
	bool after = message->kind == MESSAGE_COUNT_AFTER;
	thread->waits_before_opening = before || message->kind == MESSAGE_OPENING;
	thread->waits_after_closing = after || message->kind == MESSAGE_CLOSED;
	if (before || after)
		CALL(meters, checkpoint, thread);
	meters_settle(meters);
	thread->waits_before_opening = thread->waits_after_closing = false;
}

void meters_poll(struct meters *meters)
{
	struct window *window = meters->window;
	/* An attached target has no agent to send the last readings of its threads. */
	if ((meters->context.profiled || meters->context.attached) &&
	    window->now >= meters->next_checkpoint && window_is_open(window))
		meters_checkpoint(meters);
	else if (window->now >= meters->next_scan)
		scan(meters);
	CALL(meters, poll);
}

bool meters_collect(struct meters *meters, const struct whole_life *life, struct run *run,
		    struct run_profiles *profiles)
{
	struct meter_output output = { run, profiles,
				       window_is_whole(meters->window) ? life : NULL };
	close_all(meters);
	FOR_EACH_THREAD(thread, &meters->window->tasks->threads)
		harvest(meters, thread);
	struct samples *samples = meters->sampling->samples;
	if (code_load_perf_maps(samples->code) && !meters->context.settings->all_frames)
		stacks_fold_dispatch(samples->stacks);
	CALL(meters, collect, &output);
	return window_count(meters->window) > 0;
}

int meters_fd(const struct meters *meters)
{
	return sampling_fd(meters->sampling);
}

void meters_drain(struct meters *meters)
{
	sampling_drain(meters->sampling);
}

uint64_t meters_opened_at(const struct meters *meters)
{
	return meters->opened_at;
}

bool meters_use_perf(const struct meters *meters)
{
	return meters->sampling->perf != NULL;
}

struct sampling *meters_sampling(const struct meters *meters)
{
	return meters->sampling;
}

struct samples *meters_samples(const struct meters *meters)
{
	return meters->sampling->samples;
}

void meters_sampled_by_ptrace(struct meters *meters)
{
	meters->sampling->kind = SAMPLED_BY_PTRACE;
}
