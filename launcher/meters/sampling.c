#include "meters/sampling.h"

#include <sys/utsname.h>

#include "base/clock.h"
#include "base/error.h"
#include "meters/perf_sampler.h"
#include "preload/arch.h"

struct waiting_snapshot {
	uint64_t time;
	unsigned entry;
};

/* On kernels before ARCH_TIMERS_WAIT_SINCE, a CPU timer can signal a thread in the middle of a
 * system call. */
static bool cpu_timers_spare_system_calls(void)
{
	struct utsname system;
	uname(&system);
	return strverscmp(system.release, ARCH_TIMERS_WAIT_SINCE) >= 0;
}

static void choose_snapshots(struct sampling *sampling)
{
	struct samples *samples = sampling->samples;
	struct shared *shared = sampling->window->channel->shared;
	shared->period_ns = samples->period_ns;
	if (!sampling->perf) {
		shared->snapshot_mode = SNAPSHOT_EVERY_TICK;
		return;
	}
	samples->rereads_mappings = false;
	if (sampling->window->settings->sample_event)
		return;
	shared->snapshot_mode = SNAPSHOT_YOUNG_THREADS;
	shared->perf_reports_tasks = true;
	sampling->brief = (struct brief_processes){ sampling->perf, samples->period_ns };
	samples->stack_dump_size = perf_sampler_facts(sampling->perf).copy_size;
	if (!cpu_timers_spare_system_calls())
		shared->period_ns = 0;
}

struct sampling *sampling_new(struct window *window, struct code *code, sample_handler *deliver,
			      void *context, GError **error)
{
	const struct settings *settings = window->settings;
	g_autoptr(GError) refusal = NULL;
	struct perf_sampler *perf = NULL;
	if (settings->frequency && settings->sampler != SAMPLER_SIGNAL)
		perf = perf_sampler_new(settings, window->tasks->root_pid, &refusal);
	if (refusal && (settings->sampler == SAMPLER_PERF || settings->sample_event)) {
		g_propagate_prefixed_error(error, g_steal_pointer(&refusal), "cannot sample: ");
		return NULL;
	}
	struct sampling *sampling = g_new(struct sampling, 1);
	*sampling = (struct sampling){
		.window = window,
		.deliver = deliver,
		.context = context,
		.perf = perf,
		.why_not_perf = refusal ? g_strdup(refusal->message) : NULL,
		.kind = perf ? SAMPLED_BY_PERF : SAMPLED_BY_SIGNAL,
		.samples = samples_new(window, code, region_paths_new(),
				       stacks_new(window->tasks->symbolizer)),
		.snapshots = g_array_new(false, false, sizeof(struct waiting_snapshot)),
	};
	sampling->heap = heap_blocks_new(sampling->samples);
	if (settings->frequency)
		choose_snapshots(sampling);
	return sampling;
}

void sampling_free(struct sampling *sampling)
{
	g_clear_pointer(&sampling->perf, perf_sampler_free);
	g_clear_pointer(&sampling->heap, heap_blocks_free);
	region_paths_free(sampling->samples->regions);
	stacks_free(sampling->samples->stacks);
	samples_free(sampling->samples);
	g_array_unref(sampling->snapshots);
	g_free(sampling->why_not_perf);
	g_free(sampling);
}

static bool follow(struct sampling *sampling, pid_t tid, bool held, GError **error)
{
	return !sampling->perf || perf_sampler_follow(sampling->perf, tid, held, error);
}

/* If markers turn up after all, the samples outside their window are taken and dropped. */
static bool samples_whole_run(const struct sampling *sampling)
{
	const struct window *window = sampling->window;
	return sampling->brief.perf && window->kind == WINDOW_KIND_WHOLE &&
	       window_wants_samples_at_once(window) && !(window->settings->duration > 0);
}

bool sampling_start(struct sampling *sampling, bool attached, GError **error)
{
	struct window *window = sampling->window;
	struct tasks *tasks = window->tasks;
	sampling_switch(sampling, !attached && window_wants_samples_at_once(window));
	if (!attached && samples_whole_run(sampling))
		perf_sampler_keep_on(sampling->perf);
	if (!attached)
		return follow(sampling, tasks->root_pid, true, error);
	window->now = clock_now();
	tasks_add(tasks, tasks->root_pid, tasks->root_pid, 0, window->now);
	tasks_scan(tasks, window->now);
	FOR_EACH_THREAD(thread, &tasks->threads) {
		if (!follow(sampling, thread->tid, false, error))
			return false;
	}
	FOR_EACH_THREAD(thread, &tasks->threads) {
		if (thread_stands_for_process(thread))
			code_reread(sampling->samples->code, thread->process, window->now);
	}
	return true;
}

int sampling_fd(const struct sampling *sampling)
{
	return sampling->perf ? perf_sampler_fd(sampling->perf) : -1;
}

void sampling_switch(struct sampling *sampling, bool on)
{
	on = on && !sampling->stopped;
	if (sampling->perf)
		perf_sampler_switch(sampling->perf, on);
	sampling->window->channel->shared->sampling = on;
}

void sampling_stop(struct sampling *sampling)
{
	struct shared *shared = sampling->window->channel->shared;
	sampling->stopped = true;
	shared->sampling = false;
	shared->period_ns = 0;
	shared->perf_reports_tasks = false;
	g_clear_pointer(&sampling->perf, perf_sampler_free);
	sampling->brief.perf = NULL;
	sampling->samples->rereads_mappings = true;
	FOR_EACH_THREAD(thread, &sampling->window->tasks->threads) {
		if (thread_stands_for_process(thread))
			deep_stacks_stop_signals(thread->process);
	}
}

static void take_snapshot(struct sampling *sampling, unsigned entry)
{
	struct channel *channel = sampling->window->channel;
	const struct stack_snapshot *shared = channel_snapshot(channel, entry), copy = *shared;
	size_t room = snapshot_entry_size(entry) - sizeof copy;
	struct thread *thread =
		tasks_add_claimed(sampling->window->tasks, copy.pid, copy.tid, copy.time);
	struct snapshot snapshot = {
		.pc = copy.pc,
		.known_registers = (uint32_t)((UINT64_C(1) << ARCH_REGISTER_COUNT) - 1),
	};
	memcpy(snapshot.registers, copy.registers, sizeof snapshot.registers);
	size_t first = MIN(copy.size[0], room), second = MIN(copy.size[1], room - first);
	snapshot.pieces[0] = (struct stack_piece){ copy.address[0], first, shared->bytes };
	snapshot.pieces[1] = (struct stack_piece){ copy.address[1], second, shared->bytes + first };

	const double longest_believed_ns = 60e9;
	double periods = MIN((double)copy.weight_ns, longest_believed_ns) /
			 (double)sampling->samples->period_ns;
	struct sample sample = { SAMPLE_ON_TIME, copy.time, periods, &snapshot };
	if (sampling->perf) {
		sample.cause = copy.weight_ns ? SAMPLE_OF_YOUNG_THREAD : SAMPLE_OF_DEEP_STACK;
		sample.weight = copy.weight_ns ? periods : 1;
	}
	if (thread)
		sampling->deliver(sampling->context, thread, &sample);
	channel_free_snapshot(channel, entry);
}

static int newest_first(const void *a, const void *b)
{
	return clock_order(((const struct waiting_snapshot *)b)->time,
			   ((const struct waiting_snapshot *)a)->time);
}

static void find_snapshots(struct sampling *sampling)
{
	const struct channel *channel = sampling->window->channel;
	g_array_set_size(sampling->snapshots, 0);
	for (unsigned entry = 0; entry < SNAPSHOT_ENTRIES; entry++) {
		if (pool_entry_get(&channel->shared->snapshot_states[entry]) != ENTRY_READY)
			continue;
		struct waiting_snapshot copy = { channel_snapshot(channel, entry)->time, entry };
		g_array_append_val(sampling->snapshots, copy);
	}
	g_array_sort(sampling->snapshots, newest_first);
}

/* Snapshots are taken in step with perf's records, so each meets the mappings of its time. */
static void take_snapshots(struct sampling *sampling, uint64_t until)
{
	GArray *snapshots = sampling->snapshots;
	for (; snapshots->len; g_array_set_size(snapshots, snapshots->len - 1)) {
		const struct waiting_snapshot *oldest =
			&g_array_index(snapshots, struct waiting_snapshot, snapshots->len - 1);
		if (oldest->time > until)
			break;
		heap_blocks_take(sampling->heap, oldest->time);
		take_snapshot(sampling, oldest->entry);
	}
	heap_blocks_take(sampling->heap, until);
}

static void take_mapping(struct code *code, struct process *process,
			 const struct perf_record *record)
{
	struct mapping mapping = { .start = record->mapping.start,
				   .end = record->mapping.start + record->mapping.size,
				   .offset = record->mapping.offset,
				   .inode = record->mapping.inode,
				   .executable = true,
				   .path = (char *)record->mapping.path };
	code_map(code, process, &mapping);
}

static void take_record(void *context, const struct perf_record *record, uint64_t time)
{
	struct sampling *sampling = context;
	struct tasks *tasks = sampling->window->tasks;
	take_snapshots(sampling, time);
	if (record->type == PERF_RECORD_LOST)
		sampling->samples->rereads_mappings = true;
	if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_THROTTLE ||
	    record->tid <= 0)
		return;
	bool is_fork = record->type == PERF_RECORD_FORK;
	struct thread *thread =
		tasks_add(tasks, record->pid, record->tid, is_fork ? record->parent.pid : 0, time);
	if (record->type == PERF_RECORD_SAMPLE) {
		struct sample sample = { SAMPLE_ON_TIME,
					 time,
					 1,
					 record->sample.has_user_state ? &record->sample.snapshot
								       : NULL,
					 record->sample.kernel_frames,
					 record->sample.kernel_depth };
		if (perf_sampler_is_shorter(sampling->perf, record)) {
			sample.cause = SAMPLE_OF_BRIEF_PROCESS;
			sample.weight = sampling->brief.weight;
		}
		sampling->deliver(sampling->context, thread, &sample);
	} else if (record->type == PERF_RECORD_MMAP2) {
		take_mapping(sampling->samples->code, thread->process, record);
	} else if (record->type == PERF_RECORD_COMM) {
		g_strlcpy(thread->name, record->naming.name, sizeof thread->name);
		if (record->naming.by_exec) {
			code_forget(sampling->samples->code, thread->process);
			heap_blocks_drop(thread->process);
		}
	} else if (is_fork) {
		tasks_note_fork(tasks, thread, record->parent.pid, record->parent.tid, time);
		brief_processes_forked(&sampling->brief, thread,
				       tasks_find(tasks, record->parent.tid), time);
	} else {
		if (brief_processes_exited(&sampling->brief, thread, time))
			samples_prefer_shorter_period(thread, sampling->brief.weight);
		tasks_end(tasks, thread, time);
	}
}

void sampling_drain(struct sampling *sampling)
{
	if (!sampling->window->settings->frequency)
		return;
	find_snapshots(sampling);
	heap_blocks_find(sampling->heap);
	if (sampling->perf)
		perf_sampler_drain(sampling->perf, sampling->window->now, take_record, sampling);
	take_snapshots(sampling, sampling->window->now);
	if (sampling->brief.perf)
		brief_processes_poll(&sampling->brief, window_wants_samples(sampling->window),
				     sampling->window->now);
}
