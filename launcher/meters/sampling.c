#include "meters/sampling.h"

#include <math.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/error.h"
#include "meters/perf_sampler.h"
#include "meters/sample_cost.h"
#include "preload/arch.h"

enum {
	WORTH_CALIBRATING_NS = 100000000
};

struct waiting_snapshot {
	uint64_t time;
	unsigned entry;
};

struct sampling {
	struct samples *samples;
	struct window *window;
	struct perf_sampler *perf;
	char *why_not_perf;
	const char *name;
	struct perf_sampler_facts at_last_collect;
	GArray *snapshots; /* those of the drain in progress, newest first */
	uint64_t lost_snapshot_ns;
};

/* Before that, a CPU timer could signal a thread in the middle of a system call. */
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
	samples->stack_dump_size = perf_sampler_facts(sampling->perf).copy_size;
	if (!cpu_timers_spare_system_calls())
		shared->period_ns = 0;
}

struct sampling *sampling_new(struct samples *samples, GError **error)
{
	const struct settings *settings = samples->window->settings;
	g_autoptr(GError) refusal = NULL;
	struct perf_sampler *perf = NULL;
	if (settings->frequency && settings->sampler != SAMPLER_SIGNAL)
		perf = perf_sampler_new(settings, samples->window->tasks->root_pid, &refusal);
	if (refusal && (settings->sampler == SAMPLER_PERF || settings->sample_event)) {
		g_propagate_prefixed_error(error, g_steal_pointer(&refusal), "cannot sample: ");
		return NULL;
	}
	struct sampling *sampling = g_new(struct sampling, 1);
	*sampling = (struct sampling){ samples,
				       samples->window,
				       perf,
				       refusal ? g_strdup(refusal->message) : NULL,
				       perf ? "perf" : "signal",
				       .snapshots = g_array_new(false, false,
								sizeof(struct waiting_snapshot)) };
	if (settings->frequency)
		choose_snapshots(sampling);
	return sampling;
}

void sampling_free(struct sampling *sampling)
{
	g_clear_pointer(&sampling->perf, perf_sampler_free);
	g_array_unref(sampling->snapshots);
	g_free(sampling->why_not_perf);
	g_free(sampling);
}

bool sampling_uses_perf(const struct sampling *sampling)
{
	return sampling->perf != NULL;
}

bool sampling_follow(struct sampling *sampling, pid_t tid, bool held, GError **error)
{
	return !sampling->perf || perf_sampler_follow(sampling->perf, tid, held, error);
}

int sampling_fd(const struct sampling *sampling)
{
	return sampling->perf ? perf_sampler_fd(sampling->perf) : -1;
}

void sampling_set_name(struct sampling *sampling, const char *name)
{
	sampling->name = name;
}

void sampling_expect(struct sampling *sampling, bool on)
{
	if (sampling->perf)
		perf_sampler_switch(sampling->perf, on);
	sampling->window->channel->shared->sampling = on;
}

void sampling_update(struct sampling *sampling)
{
	sampling_expect(sampling, window_wants_samples(sampling->window));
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
		samples_add(sampling->samples, thread, &sample);
	pool_entry_set(&channel->shared->snapshot_states[entry], ENTRY_FREE);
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

/* In step with the kernel's records, so that each is unwound with the mappings of its time. */
static void take_snapshots(struct sampling *sampling, uint64_t until)
{
	GArray *snapshots = sampling->snapshots;
	for (; snapshots->len; g_array_set_size(snapshots, snapshots->len - 1)) {
		const struct waiting_snapshot *oldest =
			&g_array_index(snapshots, struct waiting_snapshot, snapshots->len - 1);
		if (oldest->time > until)
			break;
		take_snapshot(sampling, oldest->entry);
	}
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
		samples_add(sampling->samples, thread, &sample);
	} else if (record->type == PERF_RECORD_MMAP2) {
		take_mapping(sampling->samples->code, thread->process, record);
	} else if (record->type == PERF_RECORD_COMM) {
		g_strlcpy(thread->name, record->naming.name, sizeof thread->name);
		if (record->naming.by_exec)
			code_forget(sampling->samples->code, thread->process);
	} else if (is_fork) {
		tasks_note_fork(tasks, thread, record->parent.pid, record->parent.tid, time);
	} else {
		tasks_end(tasks, thread, time);
	}
}

void sampling_drain(struct sampling *sampling)
{
	if (!sampling->window->settings->frequency)
		return;
	find_snapshots(sampling);
	if (sampling->perf)
		perf_sampler_drain(sampling->perf, sampling->window->now, take_record, sampling);
	take_snapshots(sampling, sampling->window->now);
}

/*
 * CPU time that no sample accounts for gets a row of its own. The kernel's figure for system time
 * is coarse, but keeps chance in the number of samples from being called kernel time.
 */
static void add_unsampled_time(const struct sampling *sampling, const struct cpu_totals *totals,
			       struct call_tree *tree, cJSON *profile)
{
	double period = (double)sampling->samples->period_ns, due = totals->cpu_ns / period;
	double missing = due - call_tree_total(tree) - json_number(profile, "lost");
	double kernel = round(MIN(missing, 1.5 * totals->most_system_ns / period));
	if (sampling->perf && !sampling->at_last_collect.sees_kernel && kernel >= 1) {
		call_tree_add_row(tree, "[kernel]", FRAME_KERNEL, kernel);
		missing -= kernel;
	}
	double sample_size =
		sampling->perf
			? 1
			: MAX((double)sampling->window->channel->shared->kernel_tick_ns / period,
			      1);
	if (missing > MAX(due / 10, 4 * sqrt(due * sample_size)))
		call_tree_add_row(tree, "[not sampled]", FRAME_NATIVE, round(missing));
}

static void warn_of_other_cpus(const struct sampling *sampling,
			       const struct perf_sampler_facts *facts, cJSON *run)
{
	if (facts->lost_outside_affinity > sampling->at_last_collect.lost_outside_affinity)
		json_warn(run, "samples were lost on CPUs outside the target's first affinity, "
			       "which get little locked memory; give it those CPUs from the start, "
			       "with taskset or the MPI launcher's binding");
	if (facts->cores_lack_event)
		json_warn(run, "only one kind of core has the sampled event, so the profile leaves "
			       "out what ran on the others; choose the cores with taskset");
	if (facts->lacks_cpus)
		json_warn(run, "CPUs came online during the run, and were not sampled");
}

static void count_losses(struct sampling *sampling, cJSON *run, cJSON *profile)
{
	uint64_t lost_snapshot_ns = sampling->window->channel->shared->lost_snapshot_ns;
	uint64_t throttled = 0;
	if (sampling->perf) {
		struct perf_sampler_facts facts = perf_sampler_facts(sampling->perf);
		sampling->samples->lost += (double)(facts.lost - sampling->at_last_collect.lost);
		throttled = facts.throttled - sampling->at_last_collect.throttled;
		warn_of_other_cpus(sampling, &facts, run);
		sampling->at_last_collect = facts;
	}
	sampling->samples->lost += (double)(lost_snapshot_ns - sampling->lost_snapshot_ns) /
				   (double)sampling->samples->period_ns;
	sampling->lost_snapshot_ns = lost_snapshot_ns;
	json_set_number(profile, "throttled", (double)throttled);
}

void sampling_collect(struct sampling *sampling, const struct cpu_totals *totals,
		      struct run_profiles *profiles, cJSON *run)
{
	const struct settings *settings = sampling->window->settings;
	if (!settings->frequency) {
		json_unavailable(run, "profile", "no samples were asked for (--frequency 0)");
		return;
	}
	cJSON *profile = json_object(run, "profile");
	json_set_text(profile, "sampler", sampling->name);
	json_set_number(profile, "frequency", settings->sample_event ? NAN : settings->frequency);
	count_losses(sampling, run, profile);
	samples_collect(sampling->samples, profiles, profile);

	const struct perf_sampler_facts *facts = &sampling->at_last_collect;
	if (settings->sample_event) {
		json_set_text(profile, "event", settings->sample_event);
		json_set_number(profile, "period", (double)facts->period);
	} else {
		add_unsampled_time(sampling, totals, profiles->cpu, profile);
	}
	if (sampling->perf && !settings->sample_event && totals->cpu_ns > WORTH_CALIBRATING_NS)
		json_set_number(profile, "overhead", sample_cost_seconds() * settings->frequency);
	if (sampling->why_not_perf)
		json_warn(run,
			  "sampled by %s, more coarsely and without kernel frames or hardware "
			  "counters, because %s",
			  sampling->name, sampling->why_not_perf);
}
