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

void hold_add_member(struct hold *hold, const struct member *found)
{
	struct member *member = g_memdup2(found, sizeof *found);
	g_ptr_array_add(hold->members, member);
	if (!hold->worker || (!hold->first_stop && member->occupation < hold->worker->occupation))
		hold->worker = member;
}

/* Looks at the threads that are new. Seizing them all now keeps that work out of the pause. */
static bool survey(struct hold *hold, GError **error)
{
	pid_t pid = hold->process->pid;
	g_autoptr(GArray) tids = proc_threads(pid);
	for (guint i = 0; i < tids->len; i++) {
		struct member member = { { pid, g_array_index(tids, pid_t, i) } };
		if (!g_hash_table_add(hold->tids, GINT_TO_POINTER(member.tracee.tid)))
			continue;
		member.occupation =
			thread_occupation(pid, member.tracee.tid, &member.tracee.last_sleep);
		int failure = tracee_seize(&member.tracee, PTRACE_O_TRACEEXEC);
		if (!failure)
			hold_add_member(hold, &member);
		else if (proc_thread_exists(pid, member.tracee.tid) && failure != ESRCH)
			return fail_to_trace(pid, member.tracee.tid, failure, error);
	}
	return hold->worker || fail_to_trace(pid, pid, ESRCH, error);
}

/* Returns whether the thread had this occupation, and has it still. */
static bool look_again_if(struct member *member, enum occupation occupation)
{
	struct tracee *tracee = &member->tracee;
	if (!member->interrupted && member->occupation == occupation)
		member->occupation =
			thread_occupation(tracee->pid, tracee->tid, &tracee->last_sleep);
	return member->occupation == occupation;
}

/* A thread that runs may only be between two waits, and be in the next when we stop it. */
static void watch_for_sleeps(struct hold *hold)
{
	bool some_unseen = machine_needs_last_sleep;
	for (int look = 0; some_unseen && look < LOOKS; look++) {
		g_usleep(look ? LOOK_INTERVAL_US : 0);
		some_unseen = false;
		for (guint i = 0; i < hold->members->len; i++)
			some_unseen |= look_again_if(hold->members->pdata[i], OCCUPATION_RUNNING);
	}
}

bool hold_survey(struct hold *hold, GError **error)
{
	if (!survey(hold, error))
		return false;
	watch_for_sleeps(hold);
	return true;
}

/* We should not lose the CPU with the process half stopped. Unprivileged, a fresh turn must do. */
static void begin_pause(struct hold *hold)
{
	if (sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &(struct sched_param){ 1 }) !=
	    0)
		g_usleep(STEP_US);
	hold->first_stop = g_get_monotonic_time();
}

static void interrupt(struct hold *hold, struct member *member)
{
	if (!hold->first_stop)
		begin_pause(hold);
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
		is_in_kernel =
			thread_occupation(tracee->pid, tracee->tid, &call) != OCCUPATION_RUNNING;
	}
	return true;
}

static bool fail_to_stop(const struct member *member, GError **error)
{
	return FAIL(error, "thread %d of process %d did not stop within %d s", member->tracee.tid,
		    member->tracee.pid, PATIENCE_SECONDS);
}

static bool stop_up_to(struct hold *hold, guint from, enum occupation most, GError **error)
{
	for (guint i = from; i < hold->members->len; i++) {
		struct member *member = hold->members->pdata[i];
		if (machine_needs_last_sleep)
			look_again_if(member, OCCUPATION_RUNNING);
		if (member->occupation <= most || member->occupation == OCCUPATION_UNKNOWN)
			interrupt(hold, member);
	}
	int64_t deadline = tracing_deadline(PATIENCE_SECONDS);
	for (guint i = from; i < hold->members->len; i++) {
		struct member *member = hold->members->pdata[i];
		if (member->interrupted && !(member == hold->worker && hold->errands) &&
		    !settles(member, deadline))
			return fail_to_stop(member, error);
	}
	return true;
}

/* A fragile wait fails if we die between its stop and its repair, so those go last, together. */
static bool stop_members(struct hold *hold, guint from, GError **error)
{
	return stop_up_to(hold, from, OCCUPATION_RUNNING, error) &&
	       stop_up_to(hold, from, OCCUPATION_FRAGILE_WAIT, error);
}

static bool stop_until_none_is_new(struct hold *hold, guint done, GError **error)
{
	do {
		if (!stop_members(hold, done, error))
			return false;
		done = hold->members->len;
		if (!survey(hold, error))
			return false;
	} while (done < hold->members->len);
	return true;
}

bool hold_all(struct hold *hold, GError **error)
{
	/* A transfer that we spared may have ended since. */
	for (guint i = 0; i < hold->members->len; i++)
		look_again_if(hold->members->pdata[i], OCCUPATION_TRANSFER);
	if (hold->all_stopped)
		return stop_members(hold, 0, error);
	return hold->all_stopped = stop_until_none_is_new(hold, 0, error);
}

bool hold_has_all(const struct hold *hold)
{
	for (guint i = 0; i < hold->members->len; i++) {
		if (!((const struct member *)hold->members->pdata[i])->interrupted)
			return false;
	}
	return hold->all_stopped;
}

static bool stands_in(const struct tracee *tracee, const struct code_range *range)
{
	uint64_t size = range->end - range->start;
	return tracee->stop == STOP_HALT &&
	       (machine_pc(&tracee->registers) - range->start < size ||
		machine_resume_pc(&tracee->registers) - range->start < size);
}

unsigned hold_count_in(const struct hold *hold, uint64_t start, uint64_t end)
{
	unsigned count = 0;
	for (guint i = 0; i < hold->members->len; i++)
		count += stands_in(&((const struct member *)hold->members->pdata[i])->tracee,
				   &(struct code_range){ start, end });
	return count;
}

static bool is_in_the_way(const struct hold *hold, const struct tracee *tracee)
{
	for (guint i = 0; i < hold->ranges->len; i++) {
		if (stands_in(tracee, &g_array_index(hold->ranges, struct code_range, i)))
			return true;
	}
	return false;
}

/* Not by single steps: if we died during one, its trap would kill the process. */
bool hold_move_out(struct hold *hold, uint64_t start, uint64_t end, GError **error)
{
	g_array_append_val(hold->ranges, ((struct code_range){ start, end }));
	hold_end_errands(hold);
	int64_t deadline = tracing_deadline(PATIENCE_SECONDS);
	for (guint i = 0; i < hold->members->len; i++) {
		struct member *member = hold->members->pdata[i];
		while (is_in_the_way(hold, &member->tracee)) {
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
			if (!stop_until_none_is_new(hold, hold->members->len, error))
				return false;
		}
	}
	return true;
}

bool hold_one(struct hold *hold)
{
	interrupt(hold, hold->worker);
	return hold->errands ||
	       tracee_await_halt(&hold->worker->tracee, tracing_deadline(PATIENCE_SECONDS));
}

bool hold_is_crowded(const struct hold *hold)
{
	guint running = 0;
	for (guint i = 0; i < hold->members->len; i++)
		running += ((const struct member *)hold->members->pdata[i])->occupation ==
			   OCCUPATION_RUNNING;
	return running >= g_get_num_processors();
}
