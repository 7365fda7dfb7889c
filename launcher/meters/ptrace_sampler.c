#include "meters/ptrace_sampler.h"

#include <errno.h>

#include "base/clock.h"
#include "preload/arch.h"
#include "target/thread_files.h"
#include "target/trace/denial.h"
#include "target/trace/registers.h"
#include "target/trace/tracee.h"

enum {
	/* A stop costs several times what an interrupt does. Weights make up the rest. */
	MOST_ROUNDS_PER_SECOND = 400,
	MOST_DEEP_ROUNDS_PER_SECOND = 100,
	DEEP_FOR_MS = 100, /* after the kernel's last copy that was too short */
	/* The wait between two rounds is at least this many times what a round takes. */
	REST_FACTOR = 8,
	RED_ZONE = 128,
	SMALLEST_COPY = 16 << 10,
	LARGEST_COPY = 8 << 20,
	/* A child that is traced as it starts a set-id program does not get its privileges. */
	TIME_TO_EXEC_MS = 10,
};

struct watch {
	uint64_t spell;	     /* of sampling, to which the next figure belongs */
	uint64_t weighed_ns; /* its CPU time that samples stand for */
	size_t copy_size;
	struct system_call last_sleep;
};

struct capture {
	struct tracee tracee;
	struct schedstat before;
	size_t copy_size;
	int failure;
	uint64_t time; /* 0 if it gave no sample */
	uint64_t cpu_ns;
	struct snapshot snapshot;
};

struct ptrace_sampler {
	struct sampling *sampling;
	struct window *window;
	GArray *captures;
	uint64_t spell, spell_start;
	bool beside_perf, is_on, was_needed, has_sampled;
	uint64_t due;
	GError *refusal;
};

static void clear_capture(void *capture)
{
	g_free((void *)((struct capture *)capture)->snapshot.pieces[0].bytes);
}

struct ptrace_sampler *ptrace_sampler_new(struct sampling *sampling, bool beside_perf)
{
	struct ptrace_sampler *sampler = g_new0(struct ptrace_sampler, 1);
	sampler->sampling = sampling;
	sampler->beside_perf = beside_perf;
	sampler->window = sampling->window;
	sampler->captures = g_array_new(false, false, sizeof(struct capture));
	g_array_set_clear_func(sampler->captures, clear_capture);
	return sampler;
}

void ptrace_sampler_free(struct ptrace_sampler *sampler)
{
	g_array_unref(sampler->captures);
	g_clear_error(&sampler->refusal);
	g_free(sampler);
}

bool ptrace_sampler_was_needed(const struct ptrace_sampler *sampler)
{
	return sampler->was_needed && !sampler->beside_perf;
}

bool ptrace_sampler_has_sampled(const struct ptrace_sampler *sampler)
{
	return sampler->has_sampled;
}

const GError *ptrace_sampler_refusal(const struct ptrace_sampler *sampler)
{
	return sampler->refusal;
}

static struct schedstat schedstat_of(pid_t pid, pid_t tid)
{
	char text[96] = "";
	proc_read(pid, tid, "schedstat", text, sizeof text);
	return schedstat_parse(text);
}

static const struct part_type watch_part = { sizeof(struct watch), g_free };

static struct watch *watch_of(const struct ptrace_sampler *sampler, struct thread *thread)
{
	struct watch *watch = task_part(&thread->parts, &watch_part);
	if (watch->spell != sampler->spell) {
		watch->spell = sampler->spell;
		watch->copy_size = MAX(watch->copy_size, SMALLEST_COPY);
		/* An older one may have run another program until now, which the agent sampled. */
		watch->weighed_ns =
			thread->born > sampler->spell_start &&
					thread->born + clock_ticks(0.1) > sampler->window->now
				? 0
				: schedstat_of(thread->process->pid, thread->tid).cpu_ns;
	}
	return watch;
}

/* A thread in a sleep that it has yet to return from spent its past CPU time elsewhere. */
static bool has_only_just_woken(const struct capture *capture)
{
	const struct tracee *tracee = &capture->tracee;
	struct system_call call;
	bool is_in_a_wait =
		registers_pc(&tracee->registers) == tracee->last_sleep.pc ||
		thread_syscall_state(tracee->pid, tracee->tid, &call) == SYSCALL_STATE_WAITING;
	return is_in_a_wait &&
	       schedstat_of(tracee->pid, tracee->tid).times_on_cpu != capture->before.times_on_cpu;
}

static void copy_stack(struct capture *capture)
{
	struct snapshot *snapshot = &capture->snapshot;
	registers_snapshot(&capture->tracee.registers, snapshot);
	uint64_t sp = snapshot->registers[ARCH_STACK_POINTER];
	void *bytes = g_malloc(capture->copy_size);
	struct stack_piece *piece = &snapshot->pieces[0];
	for (uint64_t start = sp - RED_ZONE; start <= sp && !piece->size; start += RED_ZONE)
		*piece = (struct stack_piece){
			start, tracee_read(&capture->tracee, start, bytes, capture->copy_size),
			bytes
		};
}

/* Threads are stopped one at a time, so that none stands still while another waits for a CPU. */
static void capture_all(void *context)
{
	GArray *captures = context;
	for (guint i = 0; i < captures->len; i++) {
		struct capture *capture = &g_array_index(captures, struct capture, i);
		struct tracee *tracee = &capture->tracee;
		if (thread_syscall_state(tracee->pid, tracee->tid, &tracee->last_sleep) !=
		    SYSCALL_STATE_RUNNING)
			continue;
		capture->before = schedstat_of(tracee->pid, tracee->tid);
		if ((capture->failure = tracee_seize(tracee, 0)))
			continue;
		if (tracee_halt(tracee, tracing_deadline(0.05)) && !has_only_just_woken(capture)) {
			capture->time = clock_now();
			copy_stack(capture);
		}
		if (tracee->stop == STOP_NONE)
			return; /* only our end lets go of one that has not stopped */
		tracee_detach(tracee);
		capture->cpu_ns = schedstat_of(tracee->pid, tracee->tid).cpu_ns;
	}
}

static void note_refusal(struct ptrace_sampler *sampler, pid_t pid, pid_t tid, int error_number)
{
	if (!sampler->refusal && error_number != ESRCH && proc_thread_exists(pid, tid))
		fail_to_trace(pid, tid, error_number, &sampler->refusal);
}

/* False if the next copy will reach further, and should stand for this one's time too. */
static bool adapt_copy_size(struct ptrace_sampler *sampler, struct thread *thread,
			    const struct capture *capture)
{
	struct watch *watch = watch_of(sampler, thread);
	enum unwind_end end =
		samples_unwind(sampler->sampling->samples, thread->process, &capture->snapshot);
	bool too_short = end == UNWIND_OUT_OF_SNAPSHOT && capture->copy_size < LARGEST_COPY &&
			 capture->snapshot.pieces[0].size == capture->copy_size;
	if (too_short)
		watch->copy_size = MIN(capture->copy_size * 8, LARGEST_COPY);
	return !too_short;
}

static void hand_on(struct ptrace_sampler *sampler, const struct capture *capture)
{
	const struct tracee *tracee = &capture->tracee;
	struct thread *thread = tasks_find(sampler->window->tasks, tracee->tid);
	if (capture->failure)
		note_refusal(sampler, tracee->pid, tracee->tid, capture->failure);
	if (!thread || !capture->time || !adapt_copy_size(sampler, thread, capture))
		return;
	struct watch *watch = watch_of(sampler, thread);
	if (capture->cpu_ns <= watch->weighed_ns)
		return;
	struct sampling *sampling = sampler->sampling;
	double periods = (double)(capture->cpu_ns - watch->weighed_ns) /
			 (double)sampling->samples->period_ns;
	/* Beside perf, whole stacks only share out its samples, so each weighs the same. */
	struct sample sample = { sampler->beside_perf ? SAMPLE_OF_DEEP_STACK : SAMPLE_ON_TIME,
				 capture->time, sampler->beside_perf ? 1 : periods,
				 &capture->snapshot };
	sampling->deliver(sampling->context, thread, &sample);
	watch->weighed_ns = capture->cpu_ns;
	sampler->has_sampled = true;
}

/* An injected agent sees threads start, but not the first one, which may have run another agent. */
static bool has_own_timer(const struct thread *thread)
{
	const struct process *process = thread->process;
	return !process->withdrawal &&
	       (process->takes_snapshot_signal || (thread->hooked && thread->tid != process->pid));
}

static bool is_ours(const struct ptrace_sampler *sampler, const struct thread *thread)
{
	if (thread->ended)
		return false;
	if (!sampler->beside_perf)
		return !has_own_timer(thread);
	return thread->too_deep_at &&
	       (!thread->process->takes_snapshot_signal ||
		sampler->sampling->samples->deep.lacks_signal) &&
	       thread->too_deep_at + clock_ticks(DEEP_FOR_MS * 1e-3) > sampler->window->now;
}

static void choose_thread(struct ptrace_sampler *sampler, struct thread *thread)
{
	pid_t pid = thread->process->pid;
	struct watch *watch = watch_of(sampler, thread);
	if (thread->tid == pid && thread->process->parent &&
	    thread->born + clock_ticks(TIME_TO_EXEC_MS * 1e-3) > sampler->window->now)
		return;
	errno = 0;
	enum syscall_state syscall_state =
		thread_syscall_state(pid, thread->tid, &watch->last_sleep);
	if (syscall_state == SYSCALL_STATE_UNKNOWN && (errno == EPERM || errno == EACCES))
		note_refusal(sampler, pid, thread->tid, errno);
	if (syscall_state != SYSCALL_STATE_RUNNING)
		return;
	struct capture capture = { { pid, thread->tid, .last_sleep = watch->last_sleep },
				   .copy_size = watch->copy_size };
	g_array_append_val(sampler->captures, capture);
	sampler->was_needed = true;
}

/* Sampling comes at uneven intervals, lest it fall into step with the target's own loop. */
static void take_round(struct ptrace_sampler *sampler)
{
	uint64_t start = clock_now();
	FOR_EACH_THREAD(thread, &sampler->window->tasks->threads) {
		if (is_ours(sampler, thread))
			choose_thread(sampler, thread);
	}
	if (sampler->captures->len)
		tracing_run(capture_all, sampler->captures);
	uint64_t end = clock_now();
	int rate = MIN(sampler->window->settings->frequency,
		       sampler->beside_perf ? MOST_DEEP_ROUNDS_PER_SECOND : MOST_ROUNDS_PER_SECOND);
	uint64_t usual = clock_ticks(1.0 / rate), longest = clock_ticks(0.02);
	uint64_t interval = MAX(usual, MIN((end - start) * REST_FACTOR, longest));
	sampler->due = end + (uint64_t)((double)interval * g_random_double_range(0.5, 1.5));
}

static bool has_work(const struct ptrace_sampler *sampler)
{
	FOR_EACH_THREAD(thread, &sampler->window->tasks->threads) {
		if (is_ours(sampler, thread))
			return true;
	}
	return false;
}

uint64_t ptrace_sampler_tick(struct ptrace_sampler *sampler)
{
	for (guint i = 0; i < sampler->captures->len; i++)
		hand_on(sampler, &g_array_index(sampler->captures, struct capture, i));
	g_array_set_size(sampler->captures, 0);

	bool was_on = sampler->is_on;
	sampler->is_on = window_wants_samples(sampler->window);
	if (sampler->is_on && !was_on) {
		sampler->spell++;
		sampler->spell_start = sampler->window->now;
		sampler->due = 0;
	}
	if (!sampler->is_on || !has_work(sampler))
		return UINT64_MAX;
	if (sampler->window->now >= sampler->due)
		take_round(sampler);
	return sampler->due;
}
