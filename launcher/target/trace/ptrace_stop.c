#include "target/trace/ptrace_stop.h"

#include <elf.h>
#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "base/error.h"
#include "target/trace/denial.h"
#include "target/trace/registers.h"
#include "target/trace/remote_call.h"

enum {
	PATIENCE_SECONDS = 5,
	STEP_US = 20,
	LOOKS = 12,
	LOOK_INTERVAL_US = 2000,
};

struct member {
	struct tracee tracee;
	enum syscall_state syscall_state;
	bool interrupted;
};

struct code_range {
	uint64_t start, end;
};

struct ptrace_stop {
	struct process *process;
	GPtrArray *members;
	GHashTable *tids; /* all that were ever listed */
	GArray *mappings;
	GArray *ranges;	       /* that no thread may stand in */
	struct member *worker; /* the thread that runs remote calls */
	struct remote_calls *remote_calls;
	int64_t first_stop;
	bool all_stopped;
};

static void end_remote_calls(struct ptrace_stop *stopped)
{
	g_clear_pointer(&stopped->remote_calls, remote_calls_end);
}

static void add_member(struct ptrace_stop *stopped, const struct member *found)
{
	struct member *member = g_memdup2(found, sizeof *found);
	g_ptr_array_add(stopped->members, member);
	if (!stopped->worker ||
	    (!stopped->first_stop && member->syscall_state < stopped->worker->syscall_state))
		stopped->worker = member;
}

/* PTRACE_SEIZE stops no thread, so seizing them all first keeps that work out of the pause. */
static bool seize_new_threads(struct ptrace_stop *stopped, GError **error)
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
			add_member(stopped, &member);
		else if (failure != ESRCH && proc_thread_is_running(member.tracee.tid))
			return fail_to_trace(pid, member.tracee.tid, failure, error);
	}
	return stopped->worker || fail_to_trace(pid, pid, ESRCH, error);
}

/* Returns whether the thread was in this syscall state, and still is. */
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
	bool some_unseen = registers_needs_last_sleep;
	for (int look = 0; some_unseen && look < LOOKS; look++) {
		g_usleep(look ? LOOK_INTERVAL_US : 0);
		some_unseen = false;
		for (guint i = 0; i < stopped->members->len; i++)
			some_unseen |=
				look_again_if(stopped->members->pdata[i], SYSCALL_STATE_RUNNING);
	}
}

/*
 * The launcher should not be preempted while the process is half stopped. Without the right to
 * SCHED_FIFO, a short sleep gives it a fresh time slice.
 */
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

/* Waits for the thread to stop. An uninterruptible sleep counts: it stops before user mode. */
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
		if (registers_needs_last_sleep)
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

/*
 * A wait that a stop ends with EINTR is restarted by the launcher, and fails if that dies in
 * between. So such threads stop last, together.
 */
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
		if (!seize_new_threads(stopped, error))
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

/*
 * Threads run briefly instead of single-stepping, whose SIGTRAP would kill the process if the
 * launcher died.
 */
bool ptrace_stop_move_out(struct ptrace_stop *stopped, uint64_t start, uint64_t end, GError **error)
{
	g_array_append_val(stopped->ranges, ((struct code_range){ start, end }));
	end_remote_calls(stopped);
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

/* Whether as many threads run as there are CPUs. */
static bool is_crowded(const struct ptrace_stop *stopped)
{
	guint running = 0;
	for (guint i = 0; i < stopped->members->len; i++)
		running += ((const struct member *)stopped->members->pdata[i])->syscall_state ==
			   SYSCALL_STATE_RUNNING;
	return running >= g_get_num_processors();
}

static const struct part_type stop_part = { sizeof(struct ptrace_stop *), g_free };

static struct ptrace_stop **ptrace_stop_of(struct process *process)
{
	return task_part(&process->parts, &stop_part);
}

struct ptrace_stop *process_stop(struct process *process)
{
	return task_part_find(&process->parts, &stop_part) ? *ptrace_stop_of(process) : NULL;
}

static struct ptrace_stop *ptrace_stop_new(struct process *process)
{
	struct ptrace_stop *stopped = *ptrace_stop_of(process) = g_new0(struct ptrace_stop, 1);
	stopped->process = process;
	stopped->members = g_ptr_array_new_with_free_func(g_free);
	stopped->tids = g_hash_table_new(NULL, NULL);
	stopped->ranges = g_array_new(false, false, sizeof(struct code_range));
	return stopped;
}

double ptrace_stop_end(struct ptrace_stop *stopped)
{
	end_remote_calls(stopped);
	int64_t pause = stopped->first_stop ? g_get_monotonic_time() - stopped->first_stop : 0;
	*ptrace_stop_of(stopped->process) = NULL;
	g_ptr_array_unref(stopped->members);
	g_hash_table_unref(stopped->tids);
	g_clear_pointer(&stopped->mappings, g_array_unref);
	g_array_unref(stopped->ranges);
	g_free(stopped);
	return (double)pause / G_USEC_PER_SEC;
}

static bool read_mappings(struct ptrace_stop *stopped, GError **error)
{
	g_clear_pointer(&stopped->mappings, g_array_unref);
	stopped->mappings = proc_mappings(ptrace_stop_tid(stopped));
	return stopped->mappings ||
	       fail_to_trace(stopped->process->pid, ptrace_stop_tid(stopped), EACCES, error);
}

/* A remote call that a dead launcher began may still change the mappings. */
static bool finish_old_remote_calls(struct ptrace_stop *stopped, GError **error)
{
	uint64_t room = remote_calls_find_room(stopped->mappings);
	return !room || !remote_calls_were_cut_short(&stopped->worker->tracee, room) ||
	       (ptrace_stop_all(stopped, error) &&
		ptrace_stop_move_out(stopped, room, room + REMOTE_CALLS_ROOM, error) &&
		read_mappings(stopped, error));
}

struct ptrace_stop *ptrace_stop_running(struct process *process, GError **error)
{
	struct ptrace_stop *stopped = ptrace_stop_new(process);
	if (seize_new_threads(stopped, error)) {
		watch_for_sleeps(stopped);
		if (read_mappings(stopped, error) && finish_old_remote_calls(stopped, error))
			return stopped;
	}
	ptrace_stop_end(stopped);
	return NULL;
}

struct ptrace_stop *ptrace_stop_halted(struct process *process, const struct tracee *tracee,
				       GError **error)
{
	struct ptrace_stop *stopped = ptrace_stop_new(process);
	add_member(stopped, &(struct member){ *tracee, SYSCALL_STATE_RUNNING, true });
	g_hash_table_add(stopped->tids, GINT_TO_POINTER(tracee->tid));
	stopped->all_stopped = true;
	if (read_mappings(stopped, error))
		return stopped;
	ptrace_stop_end(stopped);
	return NULL;
}

const GArray *ptrace_stop_mappings(const struct ptrace_stop *stopped)
{
	return stopped->mappings;
}

pid_t ptrace_stop_pid(const struct ptrace_stop *stopped)
{
	return stopped->process->pid;
}

pid_t ptrace_stop_tid(const struct ptrace_stop *stopped)
{
	return stopped->worker->tracee.tid;
}

static bool begin_remote_calls(struct ptrace_stop *stopped)
{
	if (stopped->remote_calls)
		return true;
	/* Each remote call would wait for a CPU behind the busy threads, twice. */
	if (!stopped->all_stopped && is_crowded(stopped))
		ptrace_stop_all(stopped, NULL);
	if (ptrace_stop_one(stopped))
		stopped->remote_calls =
			remote_calls_begin(&stopped->worker->tracee, stopped->mappings);
	return stopped->remote_calls;
}

long ptrace_stop_syscall(struct ptrace_stop *stopped, long number, uint64_t a, uint64_t b,
			 uint64_t c, uint64_t d, uint64_t e, uint64_t f)
{
	struct system_call call = { number, { a, b, c, d, e, f } };
	return begin_remote_calls(stopped) ? remote_call_syscall(stopped->remote_calls, &call)
					   : -ESRCH;
}

long ptrace_stop_call(struct ptrace_stop *stopped, uint64_t function, uint64_t stack_top)
{
	return begin_remote_calls(stopped)
		       ? remote_call_function(stopped->remote_calls, function, stack_top)
		       : -ESRCH;
}

uint64_t ptrace_stop_text(struct ptrace_stop *stopped, const char *text)
{
	return begin_remote_calls(stopped) ? remote_call_text(stopped->remote_calls, text) : 0;
}

void ptrace_stop_provide_thread_pointer(struct ptrace_stop *stopped, uint64_t zero)
{
	struct tracee *tracee = &stopped->worker->tracee;
	struct user_regs_struct registers = tracee->registers;
	if (!registers_provide_thread_pointer(&registers, zero))
		return;
	end_remote_calls(stopped);
	registers_provide_thread_pointer(&tracee->registers, zero);
	tracee_set(tracee, NT_PRSTATUS, &tracee->registers, sizeof tracee->registers);
}

bool ptrace_stop_read(const struct ptrace_stop *stopped, uint64_t address, void *bytes, size_t size)
{
	return tracee_read(&stopped->worker->tracee, address, bytes, size) == size;
}

bool ptrace_stop_write(const struct ptrace_stop *stopped, uint64_t address, const void *bytes,
		       size_t size)
{
	struct iovec from = { (void *)bytes, size }, to = { (void *)address, size }; // NOLINT
	return process_vm_writev(ptrace_stop_tid(stopped), &from, 1, &to, 1, 0) == (ssize_t)size;
}
