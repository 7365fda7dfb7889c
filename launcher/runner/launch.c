/* The back end of a target that we start. */
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/error.h"
#include "plan/installed.h"
#include "plan/program.h"
#include "preload/variables.h"
#include "runner/injection.h"
#include "target/input.h"

struct launch {
	char *program;
	GStrv arguments;
	GStrv environment;
	struct spawn_request request;
	struct spawn *spawn;
	struct injection injection;
	bool stopping;
};

static GStrv prepend_to_list(GStrv environment, const struct list_item *item)
{
	const char *rest = g_environ_getenv(environment, item->variable);
	g_autofree char *text = g_strndup(item->text, item->length);
	g_autofree char *list = g_strjoin(":", text, rest && *rest ? rest : NULL, NULL);
	return g_environ_setenv(environment, item->variable, list, true);
}

static bool add_agent(struct launch *launch, const struct channel *channel, GError **error)
{
	g_autofree char *library = installed_file(PRELOAD_LIBRARY, error);
	if (!library)
		return false;
	bool has_space = strchr(library, ' ');
	if (strpbrk(library, has_space ? ":;" : ":"))
		return FAIL(error,
			    "LD_PRELOAD cannot name %s: install shumai-exec under a path with no "
			    "colon or semicolon",
			    library);
	struct list_item items[MOST_LISTS];
	for (size_t i = 0, count = preload_items(library, items); i < count; i++)
		launch->environment = prepend_to_list(launch->environment, &items[i]);
	g_autofree char *address = channel_address(channel);
	launch->environment = g_environ_setenv(launch->environment, SHARED_VARIABLE, address, true);
	return true;
}

static bool create(struct session *session, GError **error)
{
	const struct configuration *configuration = session->request->configuration;
	struct launch *launch = session->backend_state = g_new0(struct launch, 1);
	injection_init(&launch->injection, session, -1);
	launch->arguments = configuration_command(configuration, session->threads);
	launch->environment = configuration_environment(configuration, session->threads);
	if (!(launch->program = program_find(configuration, session->threads, error)) ||
	    !probes_inspect(session->cache->probes, launch->program, &session->has_markers,
			    error) ||
	    !(session->channel = channel_new(error)) || !add_agent(launch, session->channel, error))
		return false;
	launch->request = (struct spawn_request){ launch->program, launch->arguments,
						  launch->environment, configuration->cwd,
						  .cpus = session_place_threads(session) };
	session->output = output_open(session->request->log_fd, lines_watch(session->settings),
				      session_take_line, session, launch->request.fds, error);
	if (!session->output || !(launch->spawn = spawn_held(&launch->request, error)))
		return false;
	output_started(session->output);
	session->pid = session->channel->shared->root_pid = spawn_pid(launch->spawn);
	return true;
}

static bool start(struct session *session, GError **error)
{
	struct launch *launch = session->backend_state;
	session->waits_for_us = 1;
	return session_begin(session, error) &&
	       injection_release(&launch->injection, launch->spawn, launch->program, error);
}

static void answer(struct session *session, struct thread *thread,
		   const struct received_message *received)
{
	injection_answer(&((struct launch *)session->backend_state)->injection, thread, received);
}

static void poll_target(struct session *session)
{
	injection_poll(&((struct launch *)session->backend_state)->injection);
}

static void stop(struct session *session, int signal_number, bool has_it)
{
	struct launch *launch = session->backend_state;
	launch->stopping = true;
	if (!has_it)
		tasks_signal(session->tasks, signal_number);
}

/* It is left unreaped, so that its last figures can still be read. */
static bool is_over(struct session *session)
{
	siginfo_t info = { .si_pid = 0 };
	return waitid(P_PID, session->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
	       (info.si_pid && info.si_code != CLD_TRAPPED);
}

static void deal_with_survivors(struct session *session)
{
	const struct launch *launch = session->backend_state;
	if (launch->stopping && (!session->interrupted_by || session->request->log_fd >= 0)) {
		tasks_signal(session->tasks, SIGKILL);
		return;
	}
	FOR_EACH_THREAD(thread, &session->tasks->threads) {
		if (!thread->ended && proc_is_running(thread->process->pid)) {
			session->left_processes = true;
			json_warn(session->run,
				  "the target left processes running, which were measured "
				  "only until it ended");
			return;
		}
	}
}

static void leave(struct session *session)
{
	struct ending *ending = &session->ending;
	struct rusage usage = { .ru_maxrss = 0 };
	int status = 0;
	proc_process_io(session->pid, &ending->usage);
	FOR_EACH_THREAD(thread, &session->tasks->threads) {
		if (thread->process->pid == session->pid)
			tasks_end(session->tasks, thread, session->window->now);
	}
	wait4(session->pid, &status, 0, &usage);
	usage_from_rusage(&ending->usage, &usage);
	ending->status = spawn_shell_status(status);
	ending->by_signal = WIFSIGNALED(status);
	ending->peak_memory = (uint64_t)usage.ru_maxrss * 1024;
	deal_with_survivors(session);
	if (session->request->log_fd >= 0 && input_is_withheld())
		json_warn(session->run, "the target got no input, since ours cannot be read anew "
					"for each run; redirect it from a file");
	injection_finish(&((struct launch *)session->backend_state)->injection);
}

static void destroy(struct session *session)
{
	struct launch *launch = session->backend_state;
	g_clear_pointer(&launch->spawn, spawn_free);
	injection_clear(&launch->injection);
	g_free(launch->program);
	g_strfreev(launch->arguments);
	g_strfreev(launch->environment);
	g_free(launch);
}

const struct backend launch_backend = {
	.create = create,
	.start = start,
	.answer = answer,
	.poll = poll_target,
	.stop = stop,
	.is_over = is_over,
	.leave = leave,
	.destroy = destroy,
};
