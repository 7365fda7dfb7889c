/* Connects the meters to the tasks and the window. */
#include "base/clock.h"
#include "meters/bandwidth.h"
#include "meters/machine_load.h"
#include "runner/parts.h"

enum {
	/* Readings between the window's edges take at most this share of one CPU. */
	CHECKPOINT_SHARE = 300,
	CHECKPOINT_MS = 100,
	SCAN_MS = 20,
};

/* Opened in this order, and closed in the other. */
static const struct meter *const plug_ins[PLUG_IN_METERS] = { &bandwidth_meter,
							      &machine_load_meter };

static void on_started(void *context, struct thread *thread)
{
	struct session *session = context;
	if (thread->process->threads.length == 1 && thread->process->agent_table)
		probes_inherit(session->cache->probes, thread->process);
	window_thread_started(session->window, thread);
	thread_usage_thread_started(session->thread_usage, thread);
}

static void on_ended(void *context, struct thread *thread)
{
	struct session *session = context;
	thread_usage_thread_ended(session->thread_usage, thread);
	window_thread_ended(session->window, thread);
	session_unpin(session, thread);
}

/* A whole run's length leaves out the time in which we held up its start, so its parts must too. */
static void leave_out_stall(const struct session *session, struct thread_share *share)
{
	double stall_ns = clock_seconds((double)session->stalled_at_start) * 1e9;
	if (g_str_equal(session->window->kind, "whole") && !(session->settings->delay > 0) &&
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

static void harvest(struct session *session, struct thread *thread)
{
	struct thread_share share;
	thread_usage_thread_share(session->thread_usage, thread, &share);
	if (thread->tid == session->pid)
		leave_out_stall(session, &share);
	bound_waiting(&share);
	struct thread_verdict verdict = usage_report_add(session->usage, thread, &share);
	if (session->waits)
		waits_harvest(session->waits, thread, verdict);
	samples_harvest(session->samples, thread, usage_totals_value(&share.totals, USAGE_CPU_NS));
	regions_harvest(session->regions, thread);
	window_harvest(session->window, thread);
}

static void on_retiring(void *context, struct thread *thread)
{
	struct session *session = context;
	harvest(session, thread);
	window_release_slot(session->window, thread);
}

void session_open_plug_ins(struct session *session, bool open)
{
	for (int step = 0; open != session->plug_ins_open && step < PLUG_IN_METERS; step++) {
		int i = open ? step : PLUG_IN_METERS - 1 - step;
		void (*change)(void *state) = open ? plug_ins[i]->open : plug_ins[i]->close;
		if (change)
			change(session->plug_ins[i]);
	}
	session->plug_ins_open = open;
}

static void on_forget(void *context, struct thread *thread)
{
	struct session *session = context;
	thread_usage_forget(session->thread_usage, thread);
	samples_forget(session->samples, thread);
	if (session->waits)
		waits_forget(session->waits, thread);
	if (thread)
		return;
	usage_report_forget(session->usage);
	session->memory = (struct memory_peak){ 0 };
	session_open_plug_ins(session, false);
	for (int i = 0; i < PLUG_IN_METERS; i++) {
		if (plug_ins[i]->discard)
			plug_ins[i]->discard(session->plug_ins[i]);
	}
}

static void on_confirm(void *context)
{
	struct session *session = context;
	thread_usage_confirm(session->thread_usage);
	samples_confirm(session->samples);
}

static bool prepare_plug_ins(struct session *session, GError **error)
{
	struct meter_context context = { session->settings, session->pid,
					 session->request->plan->pid != 0, session->threads };
	for (int i = 0; i < PLUG_IN_METERS; i++) {
		if (!(session->plug_ins[i] = plug_ins[i]->prepare(&context, error)))
			return false;
	}
	return true;
}

bool session_prepare_meters(struct session *session, GError **error)
{
	const struct settings *settings = session->settings;
	const struct event_list *events = session->cache->events;
	/*
	 * A window that is cut short has no closing mark, at which its thread could read counters.
	 */
	bool cut_short =
		session->request->plan->pid || settings->delay > 0 || settings->duration > 0;
	session->tasks =
		tasks_new(session->symbolizer, session->pid,
			  &(struct tasks_listener){ on_started, on_ended, on_retiring, session });
	session->code = code_new(session->symbolizer);
	session->window = window_new(settings, session->channel, session->tasks,
				     &(struct window_listener){ on_forget, on_confirm, session });
	session->thread_usage = thread_usage_new(events, session->window, cut_short);
	session->usage = usage_report_new(events, session->window);
	session->regions = regions_new(events, session->window);
	session->stacks = stacks_new(session->symbolizer);
	session->samples =
		samples_new(session->window, session->code, session->regions, session->stacks);
	if (settings->frequency && !settings->no_waits)
		session->waits = waits_new(session->samples);
	session->sampling = sampling_new(session->samples, error);
	return session->sampling && prepare_plug_ins(session, error);
}

void session_free_meters(struct session *session)
{
	for (int i = 0; i < PLUG_IN_METERS; i++) {
		if (session->plug_ins[i] && plug_ins[i]->destroy)
			plug_ins[i]->destroy(session->plug_ins[i]);
	}
	g_clear_pointer(&session->sampling, sampling_free);
	g_clear_pointer(&session->waits, waits_free);
	g_clear_pointer(&session->samples, samples_free);
	g_clear_pointer(&session->stacks, stacks_free);
	g_clear_pointer(&session->regions, regions_free);
	g_clear_pointer(&session->usage, usage_report_free);
	g_clear_pointer(&session->thread_usage, thread_usage_free);
	g_clear_pointer(&session->window, window_free);
	g_clear_pointer(&session->tasks, tasks_free);
	g_clear_pointer(&session->code, code_free);
}

static void scan(struct session *session)
{
	uint64_t now = session->window->now;
	if (sampling_uses_perf(session->sampling) && !session->samples->rereads_mappings)
		return;
	tasks_scan(session->tasks, now);
	session->next_scan =
		now + MAX(clock_ticks(SCAN_MS / 1e3), (clock_now() - now) * CHECKPOINT_SHARE);
}

void session_checkpoint(struct session *session)
{
	uint64_t start = clock_now();
	scan(session);
	thread_usage_checkpoint(session->thread_usage, NULL);
	memory_peak_poll(&session->memory, session->window);
	session->window->changed = false;
	uint64_t rest = MIN((clock_now() - start) * CHECKPOINT_SHARE, clock_ticks(5));
	session->next_checkpoint = start + MAX(clock_ticks(CHECKPOINT_MS / 1e3), rest);
}

/* What is slow comes first when the window opens, and last when it closes. */
void session_settle(struct session *session)
{
	struct window *window = session->window;
	struct shared *shared = session->channel->shared;
	bool open = window_is_open(window);
	if (open && !session->plug_ins_open) {
		session_open_plug_ins(session, true);
		session->window_opened = window->now;
	}
	if (window->changed)
		session_checkpoint(session);
	session_open_plug_ins(session, open);
	sampling_update(session->sampling);
	shared->wait_at_thread_edges = session->settings->window == WINDOW_THREADS ||
				       thread_usage_want_new_threads(session->thread_usage);
	shared->armed = window->armed ? window->source : SOURCE_NONE;
}

void session_poll_meters(struct session *session)
{
	struct window *window = session->window;
	if (window->now >= session->next_checkpoint && window_is_open(window))
		session_checkpoint(session);
	else if (window->now >= session->next_scan)
		scan(session);
	if (session->waits)
		waits_poll(session->waits);
}

static bool window_was_whole_life(const struct session *session)
{
	const struct window *window = session->window;
	return g_str_equal(window->kind, "whole") && !window->totals.cut &&
	       session->rounds == NO_ROUNDS && session->ending.usage.known;
}

void session_collect_meters(struct session *session, struct run_profiles *profiles)
{
	cJSON *run = session->run;
	bool whole = window_was_whole_life(session);
	FOR_EACH_THREAD(thread, &session->tasks->threads)
		harvest(session, thread);
	struct whole_life life = { session->ending.usage, session->waits_for_us };
	struct cpu_totals totals = usage_report_collect(session->usage, session->thread_usage,
							whole ? &life : NULL, run);
	session->run_had_window = window_report(session->window, session->stalled, run);
	regions_collect(session->regions, run);
	memory_peak_collect(&session->memory, whole ? session->ending.peak_memory : 0, run);
	session_open_plug_ins(session, false);
	for (int i = 0; i < PLUG_IN_METERS; i++) {
		if (plug_ins[i]->collect)
			plug_ins[i]->collect(session->plug_ins[i], run);
	}
	code_load_perf_maps(session->code);
	sampling_collect(session->sampling, &totals, profiles, run);
	if (session->waits)
		waits_collect(session->waits, profiles);
}
