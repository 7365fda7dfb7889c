#include "runner/load.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "meters/usage/totals.h"
#include "runner/attach.h"
#include "runner/client.h"
#include "runner/server.h"
#include "target/family.h"

static const double LOOK_SECONDS = 0.1;

struct load {
	struct attach attach; /* first, so that its hooks take a load too */
	struct server *server;
	pid_t client;
	struct usage server_before;
	bool has_attached;

	/* In a profiled run we look at the client's threads now and then. */
	uint64_t last_look;
	double busiest, latest; /* shares of the run that one thread was on a CPU */
};

static bool start(void *state, struct session *session, GError **error)
{
	struct load *load = state;
	g_auto(Client) client = { 0 };
	if (!client_prepare(&client, session->request, "load", session->settings->load, error))
		return false;
	g_autoptr(Spawn) spawn =
		session_spawn(session, &client.request, lines_watch(session->settings), -1, error);
	if (!spawn)
		return false;
	session->client = load->client = spawn_pid(spawn);
	load->has_attached = true;
	if (!attach_start(&load->attach, session, server_pid(load->server), error))
		return false;
	load->server_before = family_usage(server_pid(load->server));
	return spawn_release(spawn, error);
}

/* Since the run's start, so a client that prepares at length before it loads is not called busy. */
static void look_at_client(struct load *load)
{
	const struct window *window = load->attach.native.inferior.window;
	double elapsed_ns = clock_seconds((double)(window->now - window->started)) * 1e9;
	double busiest = NAN;
	g_autoptr(GArray) tree = proc_tree(load->client);
	for (guint i = 0; i < tree->len; i++) {
		pid_t pid = g_array_index(tree, pid_t, i);
		g_autoptr(GArray) tids = proc_threads(pid);
		for (guint t = 0; t < tids->len; t++) {
			struct usage usage = { 0 };
			char name[TASK_NAME_SIZE];
			if (proc_thread_usage(pid, g_array_index(tids, pid_t, t), &usage, name))
				busiest = fmax(busiest, fmin(1, (double)usage.values[USAGE_CPU_NS] /
									elapsed_ns));
		}
	}
	/* The last look may come after the busiest thread has ended, so the one before counts too.
	 */
	load->busiest = fmax(load->latest, busiest);
	load->latest = busiest;
	load->last_look = window->now;
}

static void poll_both(void *state, const struct wakeups *woken, bool is_last)
{
	struct load *load = state;
	const struct inferior *inferior = &load->attach.native.inferior;
	struct session *session = inferior->session;
	attach_poll(state, woken, is_last);
	if (!session->error)
		server_is_alive(load->server, &session->error);
	if (session_is_profiled(session) && !is_last &&
	    inferior->window->now >
		    MAX(load->last_look, inferior->window->started) + clock_ticks(LOOK_SECONDS))
		look_at_client(load);
}

static void signal_client(void *state, int signal_number)
{
	proc_signal_tree(((struct load *)state)->client, signal_number);
}

static bool is_over(void *state)
{
	struct load *load = state;
	if (!spawn_has_ended(load->client))
		return false;
	if (load->attach.wanted->len)
		attach_close_window(&load->attach);
	return true;
}

static double cpus_allowed_to(pid_t pid)
{
	cpu_set_t cpus;
	return sched_getaffinity(pid, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : NAN;
}

static void reap_client(const struct load *load)
{
	const struct inferior *inferior = &load->attach.native.inferior;
	struct client_metrics *client = &inferior->session->run->metrics.client;
	struct rusage rusage = { .ru_maxrss = 0 };
	struct usage usage = { 0 };
	client->usable_cpus = cpus_allowed_to(load->client);
	wait4(load->client, &inferior->session->wait_status, 0, &rusage);
	usage_from_rusage(&usage, &rusage);
	client->cpu = (double)usage.values[USAGE_CPU_NS] / 1e9;
	client->cpus = client->cpu /
		       clock_seconds((double)(inferior->window->now - inferior->window->started));
	client->busiest = load->busiest;
}

/* The kernel's totals include the processes that were forked for a connection, and have gone. */
static struct whole_life server_usage(const struct load *load)
{
	struct whole_life life = { 0 };
	struct usage after = family_usage(server_pid(load->server));
	for (int which = 0; which < USAGE_VALUES; which++) {
		if (usage_knows(&after, which) && usage_knows(&load->server_before, which))
			usage_set(&life.usage, which,
				  usage_growth(&load->server_before, &after, which));
	}
	return life;
}

static void finish(void *state)
{
	struct load *load = state;
	struct native *native = &load->attach.native;
	struct inferior *inferior = &native->inferior;
	struct whole_life life = server_usage(load);
	bool has_totals = !family_discards_usage(inferior->pid);
	if (inferior->settings->server_cpus)
		inferior->session->run->usable_cpus = cpus_allowed_to(inferior->pid);
	reap_client(load);
	attach_leave(&load->attach);
	rounds_end(native->rounds, inferior, has_totals ? &life : NULL);
}

static void release(void *state)
{
	if (((struct load *)state)->has_attached)
		attach_release(state);
}

int load_run(struct runner *runner, const struct session_request *request, GError **error)
{
	static const struct backend backend = {
		.start = start,
		.set_wakeups = native_set_wakeups,
		.is_over = is_over,
		.poll = poll_both,
		.signal = signal_client,
		.finish = finish,
		.release = release,
	};
	struct load load = { .server = runner->server, .busiest = NAN, .latest = NAN };
	return native_run(&backend, &load.attach.native, runner, request, error);
}
