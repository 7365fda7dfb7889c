/* Finds the threads of a held process, stops them, and moves them out of code. */
#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>

#include "base/error.h"
#include "target/trace/denial.h"
#include "target/trace/ptrace_stop_parts.h"
#include "target/trace/registers.h"

enum {
	PATIENCE_SECONDS = 5,
	STEP_US = 20,
	LOOKS = 12,
	LOOK_INTERVAL_US = 2000,
};

void ptrace_stop_add_member(struct ptrace_stop *stopped, const struct member *found)
{
	struct member *member = g_memdup2(found, sizeof *found);
	g_ptr_array_add(stopped->members, member);
	if (!stopped->worker ||
	    (!stopped->first_stop && member->syscall_state < stopped->worker->syscall_state))
		stopped->worker = member;
}

/* Looks at the threads that are new. Seizing them all now keeps that work out of the pause. */
static bool survey(struct ptrace_stop *stopped, GError **error)
{
	pid_t pid = stopped->process->pid;
	g_autoptr(GArray) tids = proc_threads(pid);
	for (guint i = 0; i < tids->len; i++) {
		struct member member = { { pid, g_array_index(tids, pid_t, i) } };
		if (!g_hash_table_add(stopped->tids, GINT_TO_POINTER(member.tracee.tid)))
			continue;
		member.syscall_state =
			thread_syscall_state(pid, member.tracee.tid, &member.tracee.last_sleep);
		int failure = tracee_seize(&member.tracee, PTRACE_O_TRACEEXEC);
		if (!failure)
			ptrace_stop_add_member(stopped, &member);
		else if (proc_thread_exists(pid, member.tracee.tid) && failure != ESRCH)
			return fail_to_trace(pid, member.tracee.tid, failure, error);
	}
	return stopped->worker || fail_to_trace(pid, pid, ESRCH, error);
}

/* Returns whether the thread had this occupation, and has it still. */
static bool look_again_if(struct member *member, enum syscall_state syscall_state)
{
	struct tracee *tracee = &member->tracee;
	if (!member->interrupted && member->syscall_state == syscall_state)
		member->syscall_state =
			thread_syscall_state(tracee->pid, tracee->tid, &tracee->last_sleep);
	return member->syscall_state == syscall_state;
}

/* A thread that runs may only be between two waits, and be in the next when we stop it. */
static void watch_for_sleeps(struct ptrace_stop *stopped)
{
	bool some_unseen = machine_needs_last_sleep;
	for (int look = 0; some_unseen && look < LOOKS; look++) {
		g_usleep(look ? LOOK_INTERVAL_US : 0);
		some_unseen = false;
		for (guint i = 0; i < stopped->members->len; i++)
			some_unseen |=
				look_again_if(stopped->members->pdata[i], SYSCALL_STATE_RUNNING);
	}
}

bool ptrace_stop_survey(struct ptrace_stop *stopped, GError **error)
{
	if (!survey(stopped, error))
		return false;
	watch_for_sleeps(stopped);
	return true;
}

/* We should not lose the CPU with the process half stopped. Unprivileged, a fresh turn must do. */
static void begin_pause(struct ptrace_stop *stopped)
{
	if (sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &(struct sched_param){ 1 }) !=
	    0)
		g_usleep(STEP_US);
	stopped->first_stop = g_get_monotonic_time();
}

static void interrupt(struct ptrace_stop *stopped, struct member *member)
{
	if (!stopped->first_stop)
		begin_pause(stopped);
	if (!member->interrupted)
		tracee_interrupt(&member->tracee);
	member->interrupted = true;
}

/* One that sleeps in the kernel, where no signal reaches it, will stop before it does anything. */
static bool settles(struct member *member, int64_t deadline)
{
	struct tracee *tracee = &member->tracee;
	struct system_call call;
	bool is_in_kernel = false;
	while (tracee->stop != STOP_GONE && tracee->stop != STOP_HALT &&
	       !tracee_await_halt(tracee, tracing_deadline(0))) {
		/* It has had time to stop since the look that found it in the kernel. */
		if (is_in_kernel)
			break;
		if (g_get_monotonic_time() > deadline)
			return false;
		is_in_kernel = thread_syscall_state(tracee->pid, tracee->tid, &call) !=
			       SYSCALL_STATE_RUNNING;
	}
	return true;
}

static bool fail_to_stop(const struct member *member, GError **error)
{
	return FAIL(error, "thread %d of process %d did not stop within %d s", member->tracee.tid,
		    member->tracee.pid, PATIENCE_SECONDS);
}

static bool stop_up_to(struct ptrace_stop *stopped, guint from, enum syscall_state most,
		       GError **error)
{
	for (guint i = from; i < stopped->members->len; i++) {
		struct member *member = stopped->members->pdata[i];
		if (machine_needs_last_sleep)
			look_again_if(member, SYSCALL_STATE_RUNNING);
		if (member->syscall_state <= most || member->syscall_state == SYSCALL_STATE_UNKNOWN)
			interrupt(stopped, member);
	}
	int64_t deadline = tracing_deadline(PATIENCE_SECONDS);
	for (guint i = from; i < stopped->members->len; i++) {
		struct member *member = stopped->members->pdata[i];
		if (member->interrupted && !(member == stopped->worker && stopped->remote_calls) &&
		    !settles(member, deadline))
			return fail_to_stop(member, error);
	}
	return true;
}

/* A fragile wait fails if we die between its stop and its repair, so those go last, together. */
static bool stop_members(struct ptrace_stop *stopped, guint from, GError **error)
{
	return stop_up_to(stopped, from, SYSCALL_STATE_RUNNING, error) &&
	       stop_up_to(stopped, from, SYSCALL_STATE_FRAGILE_WAIT, error);
}

static bool stop_until_none_is_new(struct ptrace_stop *stopped, guint done, GError **error)
{
	do {
		if (!stop_members(stopped, done, error))
			return false;
		done = stopped->members->len;
		if (!survey(stopped, error))
			return false;
	} while (done < stopped->members->len);
	return true;
}

bool ptrace_stop_all(struct ptrace_stop *stopped, GError **error)
{
	/* A transfer that we spared may have ended since. */
	for (guint i = 0; i < stopped->members->len; i++)
		look_again_if(stopped->members->pdata[i], SYSCALL_STATE_TRANSFER);
	if (stopped->all_stopped)
		return stop_members(stopped, 0, error);
	return stopped->all_stopped = stop_until_none_is_new(stopped, 0, error);
}

bool ptrace_stop_has_all(const struct ptrace_stop *stopped)
{
	for (guint i = 0; i < stopped->members->len; i++) {
		if (!((const struct member *)stopped->members->pdata[i])->interrupted)
			return false;
	}
	return stopped->all_stopped;
}

static bool stands_in(const struct tracee *tracee, const struct code_range *range)
{
	uint64_t size = range->end - range->start;
	return tracee->stop == STOP_HALT &&
	       (registers_pc(&tracee->registers) - range->start < size ||
		registers_resume_pc(&tracee->registers) - range->start < size);
}

unsigned ptrace_stop_count_in(const struct ptrace_stop *stopped, uint64_t start, uint64_t end)
{
	unsigned count = 0;
	for (guint i = 0; i < stopped->members->len; i++)
		count += stands_in(&((const struct member *)stopped->members->pdata[i])->tracee,
				   &(struct code_range){ start, end });
	return count;
}

static bool is_in_the_way(const struct ptrace_stop *stopped, const struct tracee *tracee)
{
	for (guint i = 0; i < stopped->ranges->len; i++) {
		if (stands_in(tracee, &g_array_index(stopped->ranges, struct code_range, i)))
			return true;
	}
	return false;
}

/* Not by single steps: if we died during one, its trap would kill the process. */
bool ptrace_stop_move_out(struct ptrace_stop *stopped, uint64_t start, uint64_t end, GError **error)
{
	g_array_append_val(stopped->ranges, ((struct code_range){ start, end }));
	ptrace_stop_end_remote_calls(stopped);
	int64_t deadline = tracing_deadline(PATIENCE_SECONDS);
	for (guint i = 0; i < stopped->members->len; i++) {
		struct member *member = stopped->members->pdata[i];
		while (is_in_the_way(stopped, &member->tracee)) {
			if (g_get_monotonic_time() > deadline)
				return FAIL(error,
					    "thread %d stays in the code that is to be changed",
					    member->tracee.tid);
			tracee_resume(&member->tracee, false);
			g_usleep(STEP_US);
			tracee_interrupt(&member->tracee);
			if (!settles(member, deadline))
				return fail_to_stop(member, error);
			/* It may have started a thread, which must stand still too. */
			if (!stop_until_none_is_new(stopped, stopped->members->len, error))
				return false;
		}
	}
	return true;
}

bool ptrace_stop_one(struct ptrace_stop *stopped)
{
	interrupt(stopped, stopped->worker);
	return stopped->remote_calls ||
	       tracee_await_halt(&stopped->worker->tracee, tracing_deadline(PATIENCE_SECONDS));
}

bool ptrace_stop_is_crowded(const struct ptrace_stop *stopped)
{
	guint running = 0;
	for (guint i = 0; i < stopped->members->len; i++)
		running += ((const struct member *)stopped->members->pdata[i])->syscall_state ==
			   SYSCALL_STATE_RUNNING;
	return running >= g_get_num_processors();
}
