#include "runner/server.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "plan/program.h"
#include "runner/client.h"
#include "runner/log_tail.h"
#include "runner/steps.h"
#include "target/brood.h"
#include "target/cpus.h"
#include "target/family.h"
#include "target/guardian.h"
#include "target/interrupts.h"
#include "target/output.h"

enum {
	RETRY_MS = 50
};

struct server {
	struct session_request request; /* of its first run, with the server's own log */
	char *log;			/* its path within the result folder */
	pid_t pid;
	struct brood *brood; /* NULL until `setup` has succeeded */
	bool is_ready, has_failed;
};

static bool check_cpus(const struct configuration *configuration, const char *option,
		       const char *list, GError **error)
{
	cpu_set_t cpus;
	if (!list || cpus_of_list(list, &cpus, error))
		return true;
	configuration_blame(configuration, option, error);
	return false;
}

bool server_check(const struct configuration *configuration, GError **error)
{
	const struct settings *settings = &configuration->settings;
	return check_cpus(configuration, "server-cpus", settings->server_cpus, error) &&
	       check_cpus(configuration, "client-cpus", settings->client_cpus, error);
}

pid_t server_pid(const struct server *server)
{
	return server->pid;
}

void server_reap_orphans(const struct server *server, pid_t client)
{
	brood_reap(server->brood, server->pid, client);
}

bool server_is_alive(struct server *server, GError **error)
{
	siginfo_t info = { .si_pid = 0 };
	if (server->request.plan->pid)
		return proc_is_running(server->pid) ||
		       FAIL(error, "the server, process %d, is not running", server->pid);
	if (!spawn_has_ended(server->pid))
		return true;
	waitid(P_PID, server->pid, &info, WEXITED | WNOHANG | WNOWAIT);
	server->has_failed = true;
	const char *when = server->is_ready ? "under load" : "before it was ready";
	if (!info.si_pid)
		return FAIL(error, "the server ended %s", when);
	if (info.si_code != CLD_EXITED)
		return FAIL(error, "the server was killed by signal %d (%s) %s", info.si_status,
			    g_strsignal(info.si_status), when);
	return FAIL(error, "the server exited with status %d %s%s", info.si_status, when,
		    info.si_status ? "" : "; if it is a daemon, keep it in the foreground");
}

static bool launch(struct server *server, GError **error)
{
	const struct session_request *request = &server->request;
	const struct configuration *configuration = request->configuration;
	const char *list = configuration->settings.server_cpus;
	g_auto(GStrv) arguments = configuration_command(configuration, request->threads);
	g_auto(GStrv) environment = configuration_environment(configuration, request->threads);
	g_autofree char *program = program_find(configuration, request->threads, error);
	cpu_set_t cpus;
	if (!program || (list && !cpus_of_list(list, &cpus, error)))
		return false;
	int no_input = open("/dev/null", O_RDONLY | O_CLOEXEC);
	struct spawn_request start = { program,
				       arguments,
				       environment,
				       configuration->cwd,
				       { no_input, request->log_fd, request->log_fd },
				       list ? &cpus : NULL,
				       request->side ? WARD_OTHER_SERVER : WARD_SERVER };
	g_autoptr(Spawn) spawn = spawn_held(&start, error);
	close(no_input);
	if (!spawn || !spawn_release(spawn, error))
		return false;
	server->pid = spawn_pid(spawn);
	return true;
}

/* A wait for the server to get ready. */
struct readiness {
	pid_t probe;   /* the try of --ready in progress, or 0 */
	int output_fd; /* of the last try */
};

static bool start_probe(const struct server *server, struct readiness *readiness, GError **error)
{
	g_auto(Client) client = { 0 };
	if (!client_prepare(&client, &server->request, "ready",
			    server->request.configuration->settings.ready, error))
		return false;
	if (ftruncate(readiness->output_fd, 0) == 0)
		lseek(readiness->output_fd, 0, SEEK_SET);
	g_autoptr(Output) output = output_open(readiness->output_fd, WATCH_NOTHING, NULL, NULL,
					       client.request.fds, error);
	g_autoptr(Spawn) spawn = output ? spawn_held(&client.request, error) : NULL;
	if (!spawn || !spawn_release(spawn, error))
		return false;
	readiness->probe = spawn_pid(spawn);
	return true;
}

/* Sets `is_ready` if it is. */
static bool look(struct server *server, struct readiness *readiness, GError **error)
{
	int status;
	if (!server->request.configuration->settings.ready) {
		server->is_ready = server->request.plan->pid || family_listens(server->pid);
	} else if (!readiness->probe) {
		return start_probe(server, readiness, error);
	} else if (waitpid(readiness->probe, &status, WNOHANG) > 0) {
		readiness->probe = 0;
		server->is_ready = status == 0;
	}
	return true;
}

static bool fail_as_late(struct server *server, GError **error)
{
	const struct settings *settings = &server->request.configuration->settings;
	server->has_failed = true;
	return FAIL(
		error, "the server was not ready after %g s: %s; --ready-timeout gives it longer",
		settings->ready_timeout,
		settings->ready ? "--ready did not succeed"
				: "it listens on no TCP or Unix socket, and there is no --ready");
}

/* The deadline is checked before a try, so that the last one's output is still there to show. */
static bool poll_until_ready(struct server *server, struct readiness *readiness, GError **error)
{
	double timeout = server->request.configuration->settings.ready_timeout;
	g_autoptr(GTimer) timer = g_timer_new();
	while (!interrupts_seen()) {
		if (!server_is_alive(server, error))
			return false;
		if (g_timer_elapsed(timer, NULL) > timeout)
			return fail_as_late(server, error);
		if (!look(server, readiness, error))
			return false;
		if (server->is_ready)
			break;
		poll(&(struct pollfd){ interrupts_fd(), POLLIN }, 1, RETRY_MS);
		interrupts_take();
	}
	return true;
}

static bool wait_until_ready(struct server *server, const struct folder *folder, GError **error)
{
	const struct session_request *request = &server->request;
	g_autofree char *log =
		g_strconcat(request->configuration->file_name, ".files/ready.log", NULL);
	struct readiness readiness = { .output_fd = folder_create_file(folder, log, error) };
	if (readiness.output_fd < 0)
		return false;
	bool sound = poll_until_ready(server, &readiness, error);
	if (!sound && request->configuration->settings.ready)
		log_tail_print(readiness.output_fd, request->plan->output, log);
	else
		folder_remove(folder, log);
	close(readiness.output_fd);
	return sound;
}

bool server_ensure(struct runner *runner, const struct session_request *request,
		   const struct folder *folder, GError **error)
{
	const struct configuration *configuration = request->configuration;
	if (runner->server)
		return server_is_alive(runner->server, error);
	struct server *server = runner->server = g_new(struct server, 1);
	*server = (struct server){ { request->plan, configuration, request->threads,
				     .side = request->side },
				   .pid = request->plan->pid };
	server->log = configuration->server_takes_count
			      ? g_strdup_printf("%s.files/server-%d.log", configuration->file_name,
						request->threads)
			      : g_strdup_printf("%s.files/server.log", configuration->file_name);
	server->request.log_fd = folder_create_file(folder, server->log, error);
	server->has_failed =
		server->request.log_fd < 0 ||
		!step_run(&server->request, "setup", configuration->settings.setup, error);
	if (server->has_failed && interrupts_seen()) {
		server->has_failed = false;
		g_clear_error(error);
		return true;
	}
	if (server->has_failed)
		return false;
	server->brood = brood_start();
	return (server->pid || launch(server, error)) && wait_until_ready(server, folder, error);
}

bool server_stop(struct runner *runner, GError **error)
{
	g_autofree struct server *server = g_steal_pointer(&runner->server);
	if (!server)
		return true;
	const struct session_request *request = &server->request;
	bool sound = !server->is_ready || server_is_alive(server, error);
	if (server->has_failed)
		log_tail_print(request->log_fd, request->plan->output, server->log);
	if (server->brood) {
		brood_end(server->brood, SERVER_GRACE_SECONDS);
		sound = step_run(request, "teardown", request->configuration->settings.teardown,
				 sound ? error : NULL) &&
			sound;
	}
	if (request->log_fd >= 0)
		close(request->log_fd);
	g_free(server->log);
	return sound;
}
