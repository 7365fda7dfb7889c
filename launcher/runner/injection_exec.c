/* Catches a static program between its exec and its first instruction, and lets go of it again. */
#include <errno.h>
#include <sys/shm.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "preload/program.h"
#include "runner/injection.h"
#include "target/trace/denial.h"
#include "target/trace/follow.h"

struct pursuit {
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

static void explain_set_id(struct session *session, const char *program)
{
	g_autofree char *name = injection_name_of(program);
	g_autofree char *reason = g_strdup_printf(
		"%s is set-id or has file capabilities, so the kernel lets nobody look into it; "
		"measure a copy without them, or run shumai-exec as the user and group that it "
		"becomes",
		name);
	json_unavailable(session->run, "agent", reason);
	json_warn(session->run, "%s", reason);
}

/* Going on without markers that were to define the window would measure something else. */
static void explain_unreached(struct pursuit *pursuit)
{
	struct session *session = pursuit->injection->session;
	g_autofree char *name = injection_name_of(pursuit->program);
	g_prefix_error(&pursuit->unreached,
		       "%s %s, so only ptrace can put the agent into it: ", name,
		       pursuit->kind == PROGRAM_STATIC
			       ? "is linked statically"
			       : "starts where our library or shared memory is out of reach");
	if (pursuit->defines_window) {
		session_fail(session, g_steal_pointer(&pursuit->unreached));
		return;
	}
	json_warn(session->run, "%s", pursuit->unreached->message);
	g_clear_error(&pursuit->unreached);
}

static void inject_at_exec(struct pursuit *pursuit, pid_t parent)
{
	struct session *session = pursuit->injection->session;
	const struct tracee *tracee = &pursuit->tracee;
	uint64_t was_caught = clock_now();
	struct process *process =
		tasks_add(session->tasks, tracee->pid, tracee->tid,
			  tracee->pid == parent ? 0 : parent, session->window->now)
			->process;
	struct ptrace_stop *stopped = ptrace_stop_halted(process, tracee, &pursuit->unreached);
	if (!stopped)
		return;
	injection_start_agent(pursuit->injection, process, stopped, &pursuit->unreached);
	meters_settle(session->meters);
	ptrace_stop_end(stopped);
	if (tracee->pid == session->pid)
		session->window->stalled += clock_now() - was_caught;
}

static void *release(void *context)
{
	struct pursuit *pursuit = context;
	pursuit->released = spawn_release(pursuit->spawn, &pursuit->error);
	return NULL;
}

static void pursue(void *context)
{
	struct pursuit *pursuit = context;
	struct tracee *tracee = &pursuit->tracee;
	pid_t parent = tracee->pid;
	int failure = follow_begin(tracee);
	if (failure && failure != ESRCH)
		fail_to_trace(tracee->pid, tracee->tid, failure, &pursuit->unreached);
	if (failure)
		return;
	/* A release returns only after the exec, for which the thread needs us. */
	GThread *releasing = pursuit->spawn ? g_thread_new("release", release, pursuit) : NULL;
	if (pursuit->received)
		channel_answer(pursuit->injection->session->channel,
			       g_steal_pointer(&pursuit->received), true);
	if (follow_to_exec(tracee))
		inject_at_exec(pursuit, parent);
	else
		tracee_detach(tracee);
	if (releasing) {
		g_thread_join(releasing);
		pursuit->spawn = NULL;
	}
}

static void pursue_if_needed(struct pursuit *pursuit, const char *path)
{
	const struct session *session = pursuit->injection->session;
	if (!probes_need_agent(session->cache->probes, path))
		return;
	pursuit->defines_window = injection_defines_window(session, path);
	tracing_run(pursue, pursuit);
	if (pursuit->unreached)
		explain_unreached(pursuit);
}

bool injection_release(struct injection *injection, struct spawn *spawn, const char *program,
		       GError **error)
{
	struct session *session = injection->session;
	struct program file = program_open(AT_FDCWD, program);
	/* For a script, it is the interpreter that counts. */
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file.fd);
	struct pursuit pursuit = {
		injection, { session->pid, session->pid }, path, file.kind, .spawn = spawn
	};
	if (file.kind == PROGRAM_SET_ID)
		explain_set_id(session, path);
	if (file.kind == PROGRAM_STATIC || file.kind == PROGRAM_FOREIGN)
		injection_start_sampler(injection);
	if (file.kind == PROGRAM_STATIC)
		pursue_if_needed(&pursuit, path);
	if (file.fd >= 0)
		close(file.fd);
	if (pursuit.spawn && !session->error)
		release(&pursuit);
	if (pursuit.error && !*error)
		g_propagate_error(error, g_steal_pointer(&pursuit.error));
	g_clear_error(&pursuit.error);
	return pursuit.released;
}

/* After `sudo -u` or the like. It has the channel mapped already, so this is no new trust. */
static void admit_user_of(const struct channel *channel, const struct thread *thread)
{
	char status[4096] = "";
	struct shmid_ds segment;
	proc_read(thread->process->pid, thread->tid, "status", status, sizeof status);
	const char *users = strstr(status, "\nUid:");
	if (!users || shmctl(channel->segment, IPC_STAT, &segment) != 0)
		return;
	text_next_number(&users);
	segment.shm_perm.uid = (uid_t)text_next_number(&users);
	if (segment.shm_perm.uid != 0)
		shmctl(channel->segment, IPC_SET, &segment);
}

void injection_answer(struct injection *injection, struct thread *thread,
		      const struct received_message *received)
{
	struct session *session = injection->session;
	pid_t pid = thread->process->pid;
	uint64_t argument = received->message.argument;
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%u", thread->tid, (unsigned)argument);
	g_autofree char *name = injection_name_of(path);
	enum program_kind kind = (enum program_kind)(argument >> PROGRAM_KIND_SHIFT);
	struct pursuit pursuit = { injection, { pid, thread->tid }, name, kind, received };
	if (kind == PROGRAM_SET_ID)
		explain_set_id(session, name);
	else
		admit_user_of(session->channel, thread);
	if (kind == PROGRAM_STATIC || kind == PROGRAM_CUT_OFF)
		pursue_if_needed(&pursuit, path);
	if (pursuit.received)
		channel_answer(session->channel, received, false);
	injection->next_look = clock_now() + clock_ticks(0.002);
}
