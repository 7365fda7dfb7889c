#include "runner/injection_exec.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "preload/program.h"
#include "target/trace/denial.h"
#include "target/trace/follow.h"

struct exec_trace {
	struct injection *injection;
	struct tracee tracee;
	const char *program;
	enum program_kind kind;
	/* One of these two lets the thread go on to its exec. */
	const struct received_message *received;
	struct spawn *spawn;
	bool released;
	bool defines_window; /* by its markers or functions */
	GError *error;	     /* of the release */
	GError *unreached;   /* why there is no agent */
};

static void explain_set_id(struct inferior *inferior, const char *program)
{
	g_autofree char *name = injection_name_of(program);
	g_autofree char *reason = g_strdup_printf(
		"%s is set-id or has file capabilities, so the kernel lets nobody look into it; "
		"measure a copy without them, or run shumai-exec as the user and group that it "
		"becomes",
		name);
	reason_set(&inferior->session->run->metrics.unavailable, "agent", REASON_DENIED, reason);
	warnings_add(&inferior->session->run->warnings, WARNING_NOT_FOLLOWED, "%s", reason);
}

/* Going on without markers that were to define the window would measure something else. */
static void explain_unreached(struct exec_trace *trace)
{
	struct inferior *inferior = trace->injection->inferior;
	g_autofree char *name = injection_name_of(trace->program);
	g_prefix_error(&trace->unreached, "%s %s, so only ptrace can put the agent into it: ", name,
		       trace->kind == PROGRAM_STATIC
			       ? "is linked statically"
			       : "starts where our library or shared memory is out of reach");
	if (trace->defines_window) {
		session_fail(inferior->session, g_steal_pointer(&trace->unreached));
		return;
	}
	warnings_add(&inferior->session->run->warnings, WARNING_NOT_FOLLOWED, "%s",
		     trace->unreached->message);
	g_clear_error(&trace->unreached);
}

static void inject_at_exec(struct exec_trace *trace, pid_t parent)
{
	struct inferior *inferior = trace->injection->inferior;
	const struct tracee *tracee = &trace->tracee;
	uint64_t was_caught = clock_now();
	struct process *process =
		tasks_add(inferior->tasks, tracee->pid, tracee->tid,
			  tracee->pid == parent ? 0 : parent, inferior->window->now)
			->process;
	struct ptrace_stop *stopped = ptrace_stop_halted(process, tracee, &trace->unreached);
	if (!stopped)
		return;
	injection_start_agent(trace->injection, process, stopped, &trace->unreached);
	meters_settle(inferior->meters);
	ptrace_stop_end(stopped);
	if (tracee->pid == inferior->pid)
		inferior->window->stalled += clock_now() - was_caught;
}

static void *release(void *context)
{
	struct exec_trace *trace = context;
	trace->released = spawn_release(trace->spawn, &trace->error);
	return NULL;
}

static void trace_exec(void *context)
{
	struct exec_trace *trace = context;
	struct tracee *tracee = &trace->tracee;
	pid_t parent = tracee->pid;
	int failure = follow_begin(tracee);
	if (failure && failure != ESRCH)
		fail_to_trace(tracee->pid, tracee->tid, failure, &trace->unreached);
	if (failure)
		return;
	/* `spawn_release` returns only after the exec, which waits for us as its tracer. */
	GThread *releasing = trace->spawn ? g_thread_new("release", release, trace) : NULL;
	if (trace->received)
		channel_answer(trace->injection->inferior->channel,
			       g_steal_pointer(&trace->received), true);
	if (follow_to_exec(tracee))
		inject_at_exec(trace, parent);
	else
		tracee_detach(tracee);
	if (releasing) {
		g_thread_join(releasing);
		trace->spawn = NULL;
	}
}

static void trace_if_needed(struct exec_trace *trace, const char *path)
{
	const struct inferior *inferior = trace->injection->inferior;
	if (!probes_need_agent(inferior->probes, path))
		return;
	trace->defines_window = injection_defines_window(inferior, path);
	tracing_run(trace_exec, trace);
	if (trace->unreached)
		explain_unreached(trace);
}

bool injection_release(struct injection *injection, struct spawn *spawn, const char *program,
		       GError **error)
{
	struct inferior *inferior = injection->inferior;
	struct program file = program_open(AT_FDCWD, program);
	/* For a script, it is the interpreter that counts. */
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file.fd);
	struct exec_trace trace = {
		injection, { inferior->pid, inferior->pid }, path, file.kind, .spawn = spawn
	};
	if (file.kind == PROGRAM_SET_ID)
		explain_set_id(inferior, path);
	if (file.kind == PROGRAM_STATIC || file.kind == PROGRAM_FOREIGN)
		injection_start_sampler(injection);
	if (file.kind == PROGRAM_STATIC)
		trace_if_needed(&trace, path);
	if (file.fd >= 0)
		close(file.fd);
	if (trace.spawn && !inferior->session->error)
		release(&trace);
	if (trace.error && !*error)
		g_propagate_error(error, g_steal_pointer(&trace.error));
	g_clear_error(&trace.error);
	return trace.released;
}

/*
 * Lets the next program attach the channel after the process has changed its user, as `sudo -u`
 * does. The process has the channel mapped already, so it gains no access.
 */
static void admit_user_of(const struct channel *channel, const struct thread *thread)
{
	char status[4096] = "";
	proc_read(thread->process->pid, thread->tid, "status", status, sizeof status);
	const char *users = strstr(status, "\nUid:");
	if (!users)
		return;
	text_next_number(&users);
	uid_t user = (uid_t)text_next_number(&users);
	if (user != 0)
		channel_admit_user(channel, user);
}

void injection_answer(struct injection *injection, struct thread *thread,
		      const struct received_message *received)
{
	struct inferior *inferior = injection->inferior;
	pid_t pid = thread->process->pid;
	uint64_t argument = received->message.argument;
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%u", thread->tid, (unsigned)argument);
	g_autofree char *name = injection_name_of(path);
	enum program_kind kind = (enum program_kind)(argument >> PROGRAM_KIND_SHIFT);
	struct exec_trace trace = { injection, { pid, thread->tid }, name, kind, received };
	if (kind == PROGRAM_SET_ID)
		explain_set_id(inferior, name);
	else
		admit_user_of(inferior->channel, thread);
	if (kind == PROGRAM_STATIC || kind == PROGRAM_CUT_OFF)
		trace_if_needed(&trace, path);
	if (trace.received)
		channel_answer(inferior->channel, received, false);
	injection->next_look = clock_now() + clock_ticks(0.002);
}
