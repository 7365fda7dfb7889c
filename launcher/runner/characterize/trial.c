#include "runner/characterize/trial.h"

#include <poll.h>
#include <sys/wait.h>

#include "plan/program.h"
#include "runner/characterize/host.h"
#include "runner/characterize/valgrind.h"
#include "runner/parts.h"
#include "target/cpus.h"
#include "target/interrupts.h"
#include "target/proc.h"
#include "target/spawn.h"

enum {
	POLL_MILLISECONDS = 50,
	/* What the tool gets to write its report in, before it is killed. */
	GRACE_MICROSECONDS = 5 * G_USEC_PER_SEC,
	/* --timeout is meant for the native runs, when there are any. */
	SLOWDOWN_ALLOWED = 50,
};

static const struct settings *settings_of(const struct trial *trial)
{
	return &trial->request->configuration->settings;
}

static enum opener opener_of(const struct settings *settings)
{
	if (settings->function)
		return OPENED_BY_FUNCTION;
	if (settings->start_at || settings->stop_at)
		return OPENED_BY_START;
	if (settings->start_on || settings->stop_on)
		return OPENED_BY_OUTPUT;
	if (settings->window == WINDOW_THREADS)
		return OPENED_BY_THREADS;
	return settings->window == WINDOW_WHOLE ? OPENED_BY_NOTHING : OPENED_BY_MARKERS;
}

static enum level first_level(const struct settings *settings)
{
	enum opener opener = opener_of(settings);
	bool may_be_whole = opener == OPENED_BY_MARKERS && settings->window == WINDOW_AUTO;
	return may_be_whole || opener == OPENED_BY_NOTHING ? LEVEL_WHOLE : LEVEL_MARKS;
}

static struct tool_settings tool_settings_of(const struct trial *trial)
{
	const struct settings *settings = settings_of(trial);
	struct tool_settings tool = {
		.opener = opener_of(settings),
		/* The threads' lifetime is one window, with whatever lies between them. */
		.keep_last =
			settings->keep == KEEP_LAST && opener_of(settings) != OPENED_BY_THREADS,
		.exact = settings->exact,
		.traffic_only = trial->traffic_only,
		.mark_depth = settings->stop_at && !settings->start_at,
		.round_threads = MAX(trial->request->threads, 1),
		.round_nanoseconds = (uint64_t)(settings->time * 1e9),
		.cache_lines = host_cache_bytes(trial->request->threads) / LINE_BYTES,
	};
	const GArray *windows = settings->ilp_windows;
	for (guint lane = 1; lane < ILP_LANES; lane++)
		tool.ilp_windows[lane] =
			lane <= windows->len ? g_array_index(windows, int, lane - 1) : 1;
	return tool;
}

static void set_output_window(struct trial *trial, bool open)
{
	struct board *board = trial->server->board;
	board->processes[0].openings += open && !board->processes[0].inside;
	board->processes[0].inside = open;
}

static void take_line(void *context, const char *line, size_t length)
{
	struct trial *trial = context;
	set_output_window(trial, lines_take(trial->lines, line, length));
}

static void read_output(void *context)
{
	const struct trial *trial = context;
	for (int stream = 0; stream < 2; stream++) {
		struct pollfd watched = { output_fd(trial->output, stream), POLLIN };
		for (; poll(&watched, 1, 0) > 0; watched.fd = output_fd(trial->output, stream))
			output_pump(trial->output, stream);
	}
}

static void ask_to_stop(struct trial *trial, int signal_number, bool has_it, gint64 grace)
{
	trial->kill_at = trial->kill_at ? 1 : g_get_monotonic_time() + grace;
	if (!has_it)
		proc_signal_tree(trial->pid, signal_number);
}

static void enforce_limits(struct trial *trial, gint64 started)
{
	struct interrupt interrupt = interrupts_take();
	double timeout = settings_of(trial)->timeout * (trial->traffic_only ? SLOWDOWN_ALLOWED : 1);
	gint64 now = g_get_monotonic_time();
	if (interrupt.signal_number) {
		bool is_up_to_target = interrupt.from_terminal && trial->request->log_fd < 0;
		trial->interrupted = true;
		ask_to_stop(trial, interrupt.signal_number, interrupt.from_terminal,
			    is_up_to_target ? G_MAXINT64 / 2 : GRACE_MICROSECONDS);
	} else if (!trial->kill_at && timeout > 0 && (double)(now - started) > timeout * 1e6) {
		trial->timed_out = true;
		ask_to_stop(trial, SIGTERM, false, GRACE_MICROSECONDS);
	} else if (trial->kill_at && now >= trial->kill_at) {
		proc_signal_tree(trial->pid, SIGKILL);
	}
}

static void follow(struct trial *trial)
{
	const struct session_request *request = trial->request;
	gint64 started = g_get_monotonic_time();
	int status = 0;
	while (waitpid(trial->pid, &status, WNOHANG) == 0) {
		struct pollfd watched[] = { { output_fd(trial->output, 0), POLLIN },
					    { output_fd(trial->output, 1), POLLIN },
					    { trial->server->fd, POLLIN },
					    { interrupts_fd(), POLLIN } };
		poll(watched, G_N_ELEMENTS(watched), POLL_MILLISECONDS);
		for (int stream = 0; stream < 2; stream++)
			if (watched[stream].revents)
				output_pump(trial->output, stream);
		server_serve(trial->server);
		enforce_limits(trial, started);
		if (request->heartbeat)
			request->heartbeat(request->context);
	}
	trial->status = spawn_shell_status(status);
	trial->by_signal = WIFSIGNALED(status);
	output_flush(trial->output);
	server_finish(trial->server, trial->kill_at && (trial->timed_out || request->log_fd >= 0));
}

/* Valgrind runs one thread at a time, so --limit-cpus matters only for what the target is told. */
static bool limit_cpus(const struct trial *trial, cpu_set_t *set, GError **error)
{
	g_autoptr(GArray) cpus = cpus_in_order(settings_of(trial)->pin, error);
	CPU_ZERO(set);
	for (guint i = 0; cpus && i < MIN(cpus->len, (guint)trial->request->threads); i++)
		CPU_SET(g_array_index(cpus, int, i), set);
	trial->server->settings.reported_cpus = CPU_COUNT(set);
	return cpus;
}

static bool start_and_follow(struct trial *trial, GError **error)
{
	const struct configuration *configuration = trial->request->configuration;
	int threads = trial->request->threads;
	g_auto(GStrv) command = configuration_command(configuration, threads);
	g_auto(GStrv) environment = configuration_environment(configuration, threads);
	g_autofree char *program = program_find(configuration, threads, error);
	if (!program || !valgrind_wrap(&command, &environment, trial->server->folder, error))
		return false;

	cpu_set_t cpus;
	struct spawn_request request = { command[0], command, environment, configuration->cwd,
					 .cpus = configuration->settings.limit_cpus ? &cpus
										    : NULL };
	if (request.cpus && !limit_cpus(trial, &cpus, error))
		return false;
	bool watches = trial->server->settings.opener == OPENED_BY_OUTPUT;
	trial->output =
		output_open(trial->request->log_fd, watches ? WATCH_LINES_ON_TIME : WATCH_NOTHING,
			    take_line, trial, request.fds, error);
	if (trial->input_fd >= 0)
		request.fds[0] = trial->input_fd;
	g_autoptr(Spawn) spawn = trial->output ? spawn_held(&request, error) : NULL;
	if (!spawn)
		return false;
	output_started(trial->output);
	trial->pid = spawn_pid(spawn);
	if (!spawn_release(spawn, error))
		return false;
	follow(trial);
	return true;
}

bool trial_run(struct trial *trial, struct runner *runner, GError **error)
{
	const struct settings *settings = settings_of(trial);
	symbolizer_allow_debuginfod(runner_symbolizer(runner), settings->debuginfod);
	trial->lines = lines_new(settings);
	struct tool_settings for_tool = tool_settings_of(trial);
	trial->server = server_new(runner_symbolizer(runner), settings, &for_tool,
				   first_level(settings), error);
	if (!trial->server || !session_run_step(trial->request, "setup", settings->setup, error))
		return false;
	trial->server->read_output = read_output;
	trial->server->context = trial;
	set_output_window(trial, settings->stop_on && !settings->start_on);
	bool ran = trial->has_run = start_and_follow(trial, error);
	return session_run_step(trial->request, "teardown", settings->teardown,
				ran ? error : NULL) &&
	       ran;
}

void trial_clear(struct trial *trial)
{
	g_clear_pointer(&trial->server, server_free);
	g_clear_pointer(&trial->lines, lines_free);
	g_clear_pointer(&trial->output, output_free);
}
