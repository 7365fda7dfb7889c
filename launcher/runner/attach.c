#include "runner/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "runner/detach.h"
#include "target/trace/denial.h"
#include "target/trace/inject.h"

#define WITHOUT_AGENT "\nTry --window whole, without a function: it puts no code into the process."

static bool check_target(pid_t pid, GError **error)
{
	char status[4096] = "";
	uint64_t process = 0;
	if (!proc_read(pid, 0, "status", status, sizeof status) || !proc_is_running(pid))
		return fail_to_trace(pid, pid, ESRCH, error);
	if (text_labelled_number(status, "Tgid:", &process) && (pid_t)process != pid)
		return FAIL(error, "%d is a thread; attach to its process, %d", pid,
			    (pid_t)process);
	if (pid == getpid())
		return FAIL(error, "%d is shumai-exec itself", pid);
	g_autoptr(GArray) mappings = proc_mappings(pid);
	return mappings || fail_to_trace(pid, proc_live_id(pid), EACCES, error);
}

/* Finds the processes that need an agent. A named function need be in only one of them. */
static bool inspect_family(struct attach *attach, GError **error)
{
	struct inferior *inferior = &attach->native.inferior;
	g_autoptr(GArray) family = proc_tree(inferior->pid);
	for (guint i = 0; i < family->len; i++) {
		struct process process = { g_array_index(family, pid_t, i) };
		bool wanted = false;
		if (process.pid != getpid() &&
		    !injection_is_wanted(inferior, &process, &wanted, error))
			return false;
		/* The target's markers may be in a library that it has yet to load. */
		if (wanted ||
		    (process.pid == inferior->pid && inferior->settings->window == WINDOW_MARKERS))
			g_array_append_val(attach->wanted, process.pid);
	}
	return probes_check_run(inferior->probes, error);
}

/* A main thread that has exited stays listed, as a zombie, for as long as its process runs. */
static void end_exited_threads(struct inferior *inferior)
{
	FOR_EACH_THREAD(thread, &inferior->tasks->threads) {
		if (thread->tid == thread->process->pid && !proc_thread_is_running(thread->tid))
			tasks_end(inferior->tasks, thread, thread->born);
	}
}

static bool prepare_sampler(struct attach *attach, GError **error)
{
	struct inferior *inferior = &attach->native.inferior;
	end_exited_threads(inferior);
	injection_start_sampler(&attach->native.injection);
	if (!attach->native.injection.sampler)
		return true;
	meters_sampled_by_ptrace(inferior->meters);
	struct process *target = tasks_find_process(inferior->tasks, inferior->pid);
	return injection_stop_process(&attach->native.injection, target, NULL, NULL, error);
}

static bool start_agent(void *injection, struct process *process, struct ptrace_stop *stopped,
			GError **error)
{
	return injection_start_agent(injection, process, stopped, error);
}

/* A child that cannot be traced is only a warning, if there is anything else to measure. */
static bool adopt_wanted(struct attach *attach, GError **error)
{
	struct inferior *inferior = &attach->native.inferior;
	struct injection *injection = &attach->native.injection;
	for (guint i = 0; i < attach->wanted->len && !inferior->session->error; i++) {
		pid_t pid = g_array_index(attach->wanted, pid_t, i);
		struct process *process = tasks_find_process(inferior->tasks, pid);
		g_autoptr(GError) refusal = NULL;
		if (!process ||
		    injection_stop_process(injection, process, start_agent, injection, &refusal))
			continue;
		if (pid == inferior->pid || attach->wanted->len == 1)
			return FAIL(error, "%s%s", refusal->message,
				    meters_use_perf(inferior->meters) ? WITHOUT_AGENT : "");
		if (proc_is_running(pid))
			warnings_add(&inferior->session->run->warnings, WARNING_NOT_FOLLOWED,
				     "a child's markers and functions were not followed: %s",
				     refusal->message);
	}
	attach->arrived = clock_now();
	return !inferior->session->error;
}

bool attach_start(struct attach *attach, struct session *session, pid_t pid, GError **error)
{
	struct inferior *inferior = &attach->native.inferior;
	int channel_fd = memfd_create(INJECT_CHANNEL_NAME, MFD_CLOEXEC);
	native_init(&attach->native, session, channel_fd);
	attach->balance = (struct balance){ inferior, g_hash_table_new(NULL, NULL) };
	attach->wanted = g_array_new(false, false, sizeof(pid_t));
	inferior->pid = pid;
	if (!check_target(inferior->pid, error) ||
	    !(inferior->channel = channel_new_in_file(channel_fd, error)))
		return false;
	inferior->placement.shared = inferior->channel->shared;
	return inferior_prepare(inferior, attach->native.cache->events, error) &&
	       inspect_family(attach, error) &&
	       inferior_start(inferior, attach->wanted->len > 0, error) &&
	       prepare_sampler(attach, error) && adopt_wanted(attach, error);
}

static bool start(void *state, struct session *session, GError **error)
{
	return attach_start(state, session, session->request->plan->pid, error);
}

void attach_poll(void *state, const struct wakeups *woken, bool is_last)
{
	native_poll(state, woken, is_last);
	balance_poll(&((struct attach *)state)->balance);
}

/* --duration counts from the first window. We wait as long for that, or half a second at least. */
static bool time_is_up(const struct attach *attach)
{
	const struct window *window = attach->native.inferior.window;
	const struct settings *settings = window->settings;
	if (window->duration_ends)
		return window->bounds.close != UINT64_MAX;
	double patience = settings->delay + MAX(settings->duration, 0.5);
	return settings->duration > 0 && window->now > attach->arrived + clock_ticks(patience);
}

void attach_close_window(struct attach *attach)
{
	struct window *window = attach->native.inferior.window;
	window->duration_ends = window->now;
}

static bool is_over(void *state)
{
	struct attach *attach = state;
	const struct inferior *inferior = &attach->native.inferior;
	if (!inferior->session->limits.kill_at && !time_is_up(attach) &&
	    proc_is_running(inferior->pid))
		return false;
	attach_close_window(attach);
	return true;
}

void attach_leave(struct attach *attach)
{
	struct native *native = &attach->native;
	struct session *session = native->inferior.session;
	detach_all(&native->injection);
	balance_finish(&attach->balance);
	injection_finish(&native->injection);
	session->run->attach_pause = native->injection.longest_pause;
}

static void finish(void *state)
{
	struct native *native = state;
	attach_leave(state);
	native->inferior.session->detached = true;
	rounds_end(native->rounds, &native->inferior, NULL);
}

void attach_release(void *state)
{
	struct attach *attach = state;
	const struct channel *channel = attach->native.inferior.channel;
	int channel_fd = attach->native.injection.channel_fd;
	detach_all(&attach->native.injection);
	/* A process that could not unmap the channel should at least not keep its memory. */
	if (channel)
		fallocate(channel_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			  sizeof(struct shared), (off_t)channel_size(channel));
	if (channel_fd >= 0)
		close(channel_fd);
	native_clear(&attach->native);
	g_hash_table_unref(attach->balance.forgiven);
	g_array_unref(attach->wanted);
}

int attach_run(struct runner *runner, const struct session_request *request, GError **error)
{
	static const struct backend backend = {
		.start = start,
		.set_wakeups = native_set_wakeups,
		.is_over = is_over,
		.poll = attach_poll,
		.finish = finish,
		.release = attach_release,
	};
	struct attach attach = { 0 };
	return native_run(&backend, &attach.native, runner, request, error);
}
