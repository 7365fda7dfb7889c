/* Connects the meters to the tasks and the window. */
#include "base/clock.h"
#include "meters/bandwidth.h"
#include "meters/machine_load.h"
#include "meters/memory.h"
#include "meters/sampling.h"
#include "meters/waits.h"

enum {
	/* Readings between the window's edges take at most this share of one CPU. */
	CHECKPOINT_SHARE = 300,
	CHECKPOINT_MS = 100,
	SCAN_MS = 20,
	PLUG_IN_METERS = 2,
};

struct meters {
	struct meters_setup setup;
	const struct settings *settings;
	struct window *window;
	struct tasks *tasks;
	struct code *code;
	pid_t pid;
	struct thread_usage *thread_usage;
	struct usage_report *usage;
	struct regions *regions;
	struct stacks *stacks;
	struct samples *samples;
	struct sampling *sampling;
	struct waits *waits;
	struct memory_peak memory;
	void *plug_ins[PLUG_IN_METERS];
	bool plug_ins_open;
	uint64_t window_opened, next_checkpoint, next_scan;
};

/* Opened in this order, and closed in the other. */
static const struct meter *const plug_ins[PLUG_IN_METERS] = { &bandwidth_meter,
							      &machine_load_meter };

void meters_thread_started(struct meters *meters, struct thread *thread)
{
	window_thread_started(meters->window, thread);
	thread_usage_thread_started(meters->thread_usage, thread);
}

void meters_thread_ended(struct meters *meters, struct thread *thread)
{
	thread_usage_thread_ended(meters->thread_usage, thread);
	window_thread_ended(meters->window, thread);
}

/* A whole run's length leaves out the time in which we held up its start, so its parts must too. */
static void leave_out_stall(const struct meters *meters, struct thread_share *share)
{
	double stall_ns = clock_seconds((double)meters->window->stalled_at_start) * 1e9;
	if (g_str_equal(meters->window->kind, "whole") && !(meters->settings->delay > 0) &&
	    stall_ns < share->inside_ns)
		share->inside_ns -= stall_ns;
}

/* The kernel books a wait for a CPU when it ends, with the part that lay before the window. */
static void bound_waiting(struct thread_share *share)
{
	double *values = share->totals.values;
	values[USAGE_RUNNABLE_NS] =
		MIN(values[USAGE_RUNNABLE_NS], MAX(share->inside_ns - values[USAGE_CPU_NS], 0));
}

static void harvest(struct meters *meters, struct thread *thread)
{
	struct thread_share share;
	thread_usage_thread_share(meters->thread_usage, thread, &share);
	if (thread->tid == meters->pid)
		leave_out_stall(meters, &share);
	bound_waiting(&share);
	struct thread_verdict verdict = usage_report_add(meters->usage, thread, &share);
	if (meters->waits)
		waits_harvest(meters->waits, thread, verdict);
	samples_harvest(meters->samples, thread, usage_totals_value(&share.totals, USAGE_CPU_NS));
	regions_harvest(meters->regions, thread);
	window_harvest(meters->window, thread);
}

void meters_thread_retiring(struct meters *meters, struct thread *thread)
{
	harvest(meters, thread);
	window_release_slot(meters->window, thread);
}

static void meters_open_plug_ins(struct meters *meters, bool open)
{
	for (int step = 0; open != meters->plug_ins_open && step < PLUG_IN_METERS; step++) {
		int i = open ? step : PLUG_IN_METERS - 1 - step;
		void (*change)(void *state) = open ? plug_ins[i]->open : plug_ins[i]->close;
		if (change)
			change(meters->plug_ins[i]);
	}
	meters->plug_ins_open = open;
}

static void on_forget(void *context, struct thread *thread)
{
	struct meters *meters = context;
	thread_usage_forget(meters->thread_usage, thread);
	samples_forget(meters->samples, thread);
	if (meters->waits)
		waits_forget(meters->waits, thread);
	if (thread)
		return;
	usage_report_forget(meters->usage);
	meters->memory = (struct memory_peak){ 0 };
	meters_open_plug_ins(meters, false);
	for (int i = 0; i < PLUG_IN_METERS; i++) {
		if (plug_ins[i]->discard)
			plug_ins[i]->discard(meters->plug_ins[i]);
	}
}

static void on_confirm(void *context)
{
	struct meters *meters = context;
	thread_usage_confirm(meters->thread_usage);
	samples_confirm(meters->samples);
}

static bool prepare_plug_ins(struct meters *meters, GError **error)
{
	struct meter_context context = { meters->settings, meters->pid, meters->setup.attached,
					 meters->setup.threads };
	for (int i = 0; i < PLUG_IN_METERS; i++) {
		if (!(meters->plug_ins[i] = plug_ins[i]->prepare(&context, error)))
			return false;
	}
	return true;
}

struct meters *meters_new(const struct meters_setup *setup, GError **error)
{
	struct window *window = setup->window;
	const struct settings *settings = window->settings;
	const struct event_list *events = setup->events;
	struct meters *meters = g_new(struct meters, 1);
	*meters = (struct meters){ *setup,	  settings,    window,
				   window->tasks, setup->code, window->tasks->root_pid };
	bool cut_short = setup->attached || settings->delay > 0 || settings->duration > 0;
	window->listener = (struct window_listener){ on_forget, on_confirm, meters };
	meters->thread_usage = thread_usage_new(events, meters->window, cut_short);
	meters->usage = usage_report_new(events, meters->window);
	meters->regions = regions_new(events, meters->window);
	meters->stacks = stacks_new(window->tasks->symbolizer);
	meters->samples =
		samples_new(meters->window, meters->code, meters->regions, meters->stacks);
	if (settings->frequency && !settings->no_waits)
		meters->waits = waits_new(meters->samples);
	meters->sampling = sampling_new(meters->samples, error);
	if (meters->sampling && prepare_plug_ins(meters, error))
		return meters;
	meters_free(meters);
	return NULL;
}

void meters_free(struct meters *meters)
{
	for (int i = 0; i < PLUG_IN_METERS; i++) {
		if (meters->plug_ins[i] && plug_ins[i]->destroy)
			plug_ins[i]->destroy(meters->plug_ins[i]);
	}
	g_clear_pointer(&meters->sampling, sampling_free);
	g_clear_pointer(&meters->waits, waits_free);
	g_clear_pointer(&meters->samples, samples_free);
	g_clear_pointer(&meters->stacks, stacks_free);
	g_clear_pointer(&meters->regions, regions_free);
	g_clear_pointer(&meters->usage, usage_report_free);
	g_clear_pointer(&meters->thread_usage, thread_usage_free);
	g_free(meters);
}

static void scan(struct meters *meters)
{
	uint64_t now = meters->window->now;
	if (sampling_uses_perf(meters->sampling) && !meters->samples->rereads_mappings)
		return;
	tasks_scan(meters->tasks, now);
	meters->next_scan =
		now + MAX(clock_ticks(SCAN_MS / 1e3), (clock_now() - now) * CHECKPOINT_SHARE);
}

void meters_checkpoint(struct meters *meters)
{
	uint64_t start = clock_now();
	scan(meters);
	thread_usage_checkpoint(meters->thread_usage, NULL);
	memory_peak_poll(&meters->memory, meters->window);
	meters->window->changed = false;
	uint64_t rest = MIN((clock_now() - start) * CHECKPOINT_SHARE, clock_ticks(5));
	meters->next_checkpoint = start + MAX(clock_ticks(CHECKPOINT_MS / 1e3), rest);
}

/* What is slow comes first when the window opens, and last when it closes. */
void meters_settle(struct meters *meters)
{
	struct window *window = meters->window;
	struct shared *shared = window->channel->shared;
	bool open = window_is_open(window);
	if (open && !meters->plug_ins_open) {
		meters_open_plug_ins(meters, true);
		meters->window_opened = window->now;
	}
	if (window->changed)
		meters_checkpoint(meters);
	meters_open_plug_ins(meters, open);
	sampling_update(meters->sampling);
	shared->wait_at_thread_edges = meters->settings->window == WINDOW_THREADS ||
				       thread_usage_want_new_threads(meters->thread_usage);
	shared->armed = window->armed ? window->source : SOURCE_NONE;
}

void meters_poll(struct meters *meters)
{
	struct window *window = meters->window;
	if (window->now >= meters->next_checkpoint && window_is_open(window))
		meters_checkpoint(meters);
	else if (window->now >= meters->next_scan)
		scan(meters);
	if (meters->waits)
		waits_poll(meters->waits);
}

bool meters_collect(struct meters *meters, const struct whole_life *life, cJSON *run,
		    struct run_profiles *profiles)
{
	bool whole =
		life && g_str_equal(meters->window->kind, "whole") && !meters->window->totals.cut;
	FOR_EACH_THREAD(thread, &meters->tasks->threads)
		harvest(meters, thread);
	struct cpu_totals totals =
		usage_report_collect(meters->usage, meters->thread_usage, whole ? life : NULL, run);
	bool had_window = window_report(meters->window, meters->window->stalled, run);
	regions_collect(meters->regions, run);
	memory_peak_collect(&meters->memory, whole ? life->peak_memory : 0, run);
	meters_open_plug_ins(meters, false);
	for (int i = 0; i < PLUG_IN_METERS; i++) {
		if (plug_ins[i]->collect)
			plug_ins[i]->collect(meters->plug_ins[i], run);
	}
	code_load_perf_maps(meters->code);
	sampling_collect(meters->sampling, &totals, profiles, run);
	if (meters->waits)
		waits_collect(meters->waits, profiles);
	return had_window;
}

static void count_family(struct meters *meters, pid_t tid, bool held)
{
	if (!meters->window->source)
		thread_usage_count_family(meters->thread_usage, tid, held);
}

static bool follow_held_target(struct meters *meters, GError **error)
{
	count_family(meters, meters->pid, true);
	return sampling_follow(meters->sampling, meters->pid, true, error);
}

/* Its threads' figures so far are the baseline: they are read while no window is open yet. */
static bool follow_running_target(struct meters *meters, GError **error)
{
	meters->window->now = clock_now();
	tasks_add(meters->tasks, meters->pid, meters->pid, 0, meters->window->now);
	tasks_scan(meters->tasks, meters->window->now);
	FOR_EACH_THREAD(thread, &meters->tasks->threads) {
		if (!sampling_follow(meters->sampling, thread->tid, false, error))
			return false;
	}
	/* Counters come second, since they may take all the descriptors that are left. */
	FOR_EACH_THREAD(thread, &meters->tasks->threads)
		count_family(meters, thread->tid, false);
	FOR_EACH_THREAD(thread, &meters->tasks->threads) {
		if (thread_stands_for_process(thread))
			code_reread(meters->code, thread->process, meters->window->now);
	}
	meters_checkpoint(meters);
	return true;
}

bool meters_start(struct meters *meters, GError **error)
{
	bool held = !meters->setup.attached;
	sampling_expect(meters->sampling, held && window_wants_samples_at_once(meters->window));
	if (!(held ? follow_held_target(meters, error) : follow_running_target(meters, error)))
		return false;
	/* Meters may be slow to open, and a whole run's clock must not be running meanwhile. */
	if (window_wants_samples_at_once(meters->window) && meters->window->wanted)
		meters_open_plug_ins(meters, true);
	uint64_t now = clock_now();
	window_start(meters->window, now);
	tasks_add(meters->tasks, meters->pid, meters->pid, 0, now);
	meters->window->changed = false;
	meters->memory.was_open = window_is_open(meters->window);
	meters->next_checkpoint = now + clock_ticks(0.01);
	meters_settle(meters);
	return true;
}

void meters_start_round(struct meters *meters)
{
	regions_collect(meters->regions, NULL);
}

void meters_message(struct meters *meters, struct thread *thread, const struct message *message)
{
	if (message->kind == MESSAGE_PROCESS_FORKED || message->kind == MESSAGE_THREAD_STARTED)
		thread_usage_thread_started(meters->thread_usage, thread);
	if (message->kind == MESSAGE_PROCESS_ENDING || message->kind == MESSAGE_THREAD_ENDED)
		thread_usage_exit_message(meters->thread_usage, thread, &message->usage,
					  CLAMP(message->time, thread->born, meters->window->now));
	if (message->kind != MESSAGE_PROCESS_ENDING)
		return;
	thread_usage_checkpoint(meters->thread_usage, thread->process);
	if (window_is_open(meters->window))
		memory_peak_poll_process(&meters->memory, meters->window, thread->process);
}

void meters_settle_waiting(struct meters *meters, struct thread *thread,
			   const struct message *message)
{
	bool before = message->kind == MESSAGE_COUNT_BEFORE;
	bool after = message->kind == MESSAGE_COUNT_AFTER;
	thread->waits_before_opening = before || message->kind == MESSAGE_OPENING;
	thread->waits_after_closing = after || message->kind == MESSAGE_CLOSED;
	if (before || after)
		thread_usage_checkpoint_thread(meters->thread_usage, thread);
	meters_settle(meters);
	thread->waits_before_opening = thread->waits_after_closing = false;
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
	return meters->window_opened;
}

bool meters_use_perf(const struct meters *meters)
{
	return sampling_uses_perf(meters->sampling);
}

struct samples *meters_samples(const struct meters *meters)
{
	return meters->samples;
}

void meters_sampled_by_ptrace(struct meters *meters)
{
	sampling_set_name(meters->sampling, "ptrace");
}
