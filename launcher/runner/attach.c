/* The back end of a target that was running before we came, and runs on when we have left. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "runner/attach_balance.h"
#include "runner/injection.h"
#include "target/trace/denial.h"
#include "target/trace/inject.h"

#define WITHOUT_AGENT "\nWith --window whole and no function, nothing needs to be put into it."

struct attach {
	struct injection injection;
	struct balance *balance;
	GArray *wanted;	  /* the IDs of the processes that are to get an agent */
	uint64_t arrived; /* when all hooks were set */
	bool stopping;
};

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
	if (!mappings)
		return fail_to_trace(pid, pid, EACCES, error);
	return mappings->len > 0 || FAIL(error,
					 "cannot attach to process %d: it is a kernel thread, or "
					 "its first thread has ended",
					 pid);
}

static bool create(struct session *session, GError **error)
{
	struct attach *attach = session->backend_state = g_new0(struct attach, 1);
	int channel_fd = memfd_create(INJECT_CHANNEL_NAME, MFD_CLOEXEC);
	injection_init(&attach->injection, session, channel_fd);
	attach->balance = balance_new(session);
	attach->wanted = g_array_new(false, false, sizeof(pid_t));
	session->pid = session->request->plan->pid;
	return check_target(session->pid, error) &&
	       (session->channel = channel_new_in_file(channel_fd, error));
}

/* A name need be in one of the processes only. */
static bool inspect_family(struct session *session, GError **error)
{
	struct attach *attach = session->backend_state;
	g_autoptr(GArray) family = proc_tree(session->pid);
	for (guint i = 0; i < family->len; i++) {
		struct process process = { g_array_index(family, pid_t, i) };
		bool wanted = false;
		if (process.pid != getpid() &&
		    !injection_is_wanted(session, &process, &wanted, error))
			return false;
		/* Its markers may be in a library that it has yet to load. */
		if (wanted ||
		    (process.pid == session->pid && session->settings->window == WINDOW_MARKERS))
			g_array_append_val(attach->wanted, process.pid);
	}
	session->has_markers = attach->wanted->len > 0;
	return probes_check_run(session->cache->probes, error);
}

static bool prepare_sampler(struct session *session, struct process *target, GError **error)
{
	struct attach *attach = session->backend_state;
	injection_start_sampler(&attach->injection);
	if (!attach->injection.sampler)
		return true;
	meters_sampled_by_ptrace(session->meters);
	return injection_stop_process(&attach->injection, target, NULL, NULL, error);
}

static bool start_agent(void *injection, struct process *process, struct ptrace_stop *stopped,
			GError **error)
{
	return injection_start_agent(injection, process, stopped, error);
}

/* A child that refuses is worth a warning, if there is anything else to measure. */
static bool adopt_wanted(struct session *session, GError **error)
{
	struct attach *attach = session->backend_state;
	struct injection *injection = &attach->injection;
	for (guint i = 0; i < attach->wanted->len && !session->error; i++) {
		pid_t pid = g_array_index(attach->wanted, pid_t, i);
		struct process *process = tasks_find_process(session->tasks, pid);
		g_autoptr(GError) refusal = NULL;
		if (!process ||
		    injection_stop_process(injection, process, start_agent, injection, &refusal))
			continue;
		if (pid == session->pid || attach->wanted->len == 1)
			return FAIL(error, "%s%s", refusal->message,
				    meters_use_perf(session->meters) ? WITHOUT_AGENT : "");
		if (proc_is_running(pid))
			json_warn(session->run,
				  "a child's markers and functions were not followed: %s",
				  refusal->message);
	}
	attach->arrived = clock_now();
	return !session->error;
}

static bool start(struct session *session, GError **error)
{
	return inspect_family(session, error) && session_begin(session, error) &&
	       prepare_sampler(session, tasks_find_process(session->tasks, session->pid), error) &&
	       adopt_wanted(session, error);
}

static void poll_target(struct session *session)
{
	struct attach *attach = session->backend_state;
	injection_poll(&attach->injection);
	balance_poll(attach->balance);
}

static void stop(struct session *session, int signal_number, bool has_it)
{
	(void)signal_number, (void)has_it;
	((struct attach *)session->backend_state)->stopping = true;
}

/* The duration counts from the first window. For that we wait as long again, or half a second. */
static bool time_is_up(const struct session *session)
{
	const struct attach *attach = session->backend_state;
	const struct window *window = session->window;
	const struct settings *settings = session->settings;
	if (window->duration_ends)
		return window->bounds.close != UINT64_MAX;
	double patience = settings->delay + MAX(settings->duration, 0.5);
	return settings->duration > 0 && window->now > attach->arrived + clock_ticks(patience);
}

static bool is_over(struct session *session)
{
	const struct attach *attach = session->backend_state;
	if (!attach->stopping && !time_is_up(session) && proc_is_running(session->pid))
		return false;
	/* The last poll then closes the time bounds, so that marks made as we leave do not count.
	 */
	session->window->duration_ends = session->window->now;
	return true;
}

static void leave(struct session *session)
{
	struct attach *attach = session->backend_state;
	injection_leave_all(&attach->injection);
	balance_finish(attach->balance);
	injection_finish(&attach->injection);
	json_set_number(session->run, "attach_pause", attach->injection.longest_pause);
	session->ending.detached = true;
}

static void destroy(struct session *session)
{
	struct attach *attach = session->backend_state;
	injection_leave_all(&attach->injection);
	/* A process that could not let go of the channel should at least not keep its memory. */
	if (session->channel)
		fallocate(attach->injection.channel_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			  sizeof(struct shared), (off_t)channel_size(session->channel));
	if (attach->injection.channel_fd >= 0)
		close(attach->injection.channel_fd);
	injection_clear(&attach->injection);
	balance_free(attach->balance);
	g_array_unref(attach->wanted);
	g_free(attach);
}

const struct backend attach_backend = {
	.create = create,
	.start = start,
	.poll = poll_target,
	.stop = stop,
	.is_over = is_over,
	.leave = leave,
	.destroy = destroy,
};
