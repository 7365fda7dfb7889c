#include "runner/characterize/trial.h"

#include <sys/wait.h>

#include "base/clock.h"
#include "plan/program.h"
#include "runner/characterize/host.h"
#include "runner/characterize/valgrind.h"
#include "runner/characterize/verdict.h"
#include "runner/loop.h"
#include "store/environment.h"
#include "target/cpus.h"

/* The polls that no event asks for keep the progress line moving, and name the code seen so far. */
static const double POLL_SECONDS = 0.05;
/* The tool needs this time to write its report, before it is killed. */
static const double GRACE_SECONDS = 5;
/* Beside native runs --timeout is meant for those, and a trial gets this many times as long. */
static const double SLOWDOWN_ALLOWED = 50;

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
		.cache_lines = host_cache_bytes(environment_machine(), trial->request->threads) /
			       LINE_BYTES,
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

static void take_edges(struct trial *trial)
{
	for (bool open; session_take_edge(trial->session, &open);)
		set_output_window(trial, open);
}

/* The tool waits after each write of the target's, so that a line's edge falls exactly there. */
static void read_output(void *context)
{
	struct trial *trial = context;
	struct output *output = trial->session->output;
	for (int stream = 0; stream < 2; stream++) {
		while (poll(&(struct pollfd){ output_fd(output, stream), POLLIN }, 1, 0) > 0)
			output_pump(output, stream);
	}
	take_edges(trial);
}

/* Valgrind runs one thread at a time, so --limit-cpus only sets the CPU count a target sees. */
static bool limit_cpus(const struct trial *trial, cpu_set_t *set, GError **error)
{
	g_autoptr(GArray) cpus = cpus_in_order(settings_of(trial)->pin, error);
	CPU_ZERO(set);
	for (guint i = 0; cpus && i < MIN(cpus->len, (guint)trial->request->threads); i++)
		CPU_SET(g_array_index(cpus, int, i), set);
	trial->server->settings.reported_cpus = CPU_COUNT(set);
	return cpus;
}

static bool spawn_valgrind(struct trial *trial, GError **error)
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
	g_autoptr(Spawn) spawn = session_spawn(trial->session, &request,
					       watches ? WATCH_LINES_ON_TIME : WATCH_NOTHING,
					       trial->input_fd, error);
	if (!spawn)
		return false;
	trial->pid = spawn_pid(spawn);
	session_start_run(trial->session, clock_now());
	return spawn_release(spawn, error);
}

static bool start(void *state, struct session *session, GError **error)
{
	struct trial *trial = state;
	const struct settings *settings = session->settings;
	struct tool_settings for_tool = tool_settings_of(trial);
	trial->session = session;
	session->limits.grace = GRACE_SECONDS;
	session->limits.timeout *= trial->traffic_only ? SLOWDOWN_ALLOWED : 1;
	if (trial->timeout > 0)
		session->limits.timeout = trial->timeout;
	trial->server = server_new(session->runner->symbolizer, settings, &for_tool,
				   first_level(settings), error);
	if (!trial->server)
		return false;
	trial->server->read_output = read_output;
	trial->server->context = trial;
	set_output_window(trial, settings->stop_on && !settings->start_on);
	return spawn_valgrind(trial, error);
}

static void set_wakeups(void *state, struct wakeups *wakeups)
{
	wakeups->fds[0].fd = ((struct trial *)state)->server->fd;
	wakeups->deadline = clock_now() + clock_ticks(POLL_SECONDS);
}

static bool is_over(void *state)
{
	struct trial *trial = state;
	return waitpid(trial->pid, &trial->session->wait_status, WNOHANG) != 0;
}

static void serve(void *state, const struct wakeups *woken, bool is_last)
{
	struct trial *trial = state;
	take_edges(trial);
	if (is_last)
		server_finish(trial->server, limits_kill_survivors(&trial->session->limits));
	else if (woken->fds[0].revents)
		server_serve(trial->server);
	else if (trial->describe) /* Valgrind uses one CPU, so the names cost no time now. */
		symbolizer_resolve_so_far(trial->server->findings->symbolizer);
}

static void signal_all(void *state, int signal_number)
{
	proc_signal_tree(((struct trial *)state)->pid, signal_number);
}

static void finish(void *state)
{
	struct trial *trial = state;
	struct session *session = trial->session;
	struct run_profiles profiles = { 0 };
	verdict_record(session, trial->server, trial->pid);
	if (trial->describe)
		trial->describe(trial, session->run, &profiles);
	model_assign(notes, &session->notes, &trial->server->findings->notes);
	session_deliver_run(session, &profiles);
}

int trial_run(struct trial *trial, struct runner *runner, GError **error)
{
	static const struct backend backend = {
		.start = start,
		.set_wakeups = set_wakeups,
		.is_over = is_over,
		.poll = serve,
		.signal = signal_all,
		.finish = finish,
	};
	return loop_run(&backend, trial, runner, trial->request, error);
}

void trial_clear(struct trial *trial)
{
	g_clear_pointer(&trial->server, server_free);
}
