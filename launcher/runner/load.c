#include "runner/load.h"

#include "meters/usage/totals.h"
#include "runner/attach.h"
#include "runner/client.h"
#include "runner/client_usage.h"
#include "runner/server.h"
#include "target/family.h"

struct load {
	struct attach attach; /* first, so that its hooks take a load too */
	struct server *server;
	struct client_usage client;
	struct usage server_before;
	bool has_attached;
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
	session->client = load->client.pid = spawn_pid(spawn);
	load->has_attached = true;
	if (!attach_start(&load->attach, session, server_pid(load->server), error))
		return false;
	const struct window *window = load->attach.native.inferior.window;
	load->client.opened = window->source || window_is_open(window) ? window->started : 0;
	load->server_before = family_usage(server_pid(load->server));
	return spawn_release(spawn, error);
}

static void poll_both(void *state, const struct wakeups *woken, bool is_last)
{
	struct load *load = state;
	const struct inferior *inferior = &load->attach.native.inferior;
	struct session *session = inferior->session;
	attach_poll(state, woken, is_last);
	if (!session->error)
		server_is_alive(load->server, &session->error);
	server_reap_orphans(load->server, load->client.pid);
	if (!is_last)
		client_usage_poll(&load->client, inferior->window, session_is_profiled(session));
}

static void signal_client(void *state, int signal_number)
{
	proc_signal_tree(((struct load *)state)->client.pid, signal_number);
}

static bool is_over(void *state)
{
	struct load *load = state;
	if (!spawn_has_ended(load->client.pid))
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

static void reap_client(struct load *load)
{
	const struct inferior *inferior = &load->attach.native.inferior;
	struct client_metrics *client = &inferior->session->run->metrics.client;
	client->usable_cpus = cpus_allowed_to(load->client.pid);
	inferior->session->wait_status = client_usage_reap(&load->client, inferior->window, client);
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
	struct load *load = state;
	client_usage_clear(&load->client);
	if (load->has_attached)
		attach_release(state);
}

/* Without a profiled run to show it: whether the kernel's totals cover the window and the server.
 */
static bool totals_will_do(const struct settings *settings, pid_t server)
{
	return settings->window == WINDOW_WHOLE && !settings->function && !settings->start_at &&
	       !settings->stop_at && !settings->start_on && !settings->stop_on &&
	       !(settings->delay > 0) && !(settings->duration > 0) &&
	       !family_discards_usage(server);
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
	const struct settings *settings = &request->configuration->settings;
	struct load load = { .server = runner->server };
	struct session_request own = *request;
	if (request->purpose == RUN_TIMED && !settings->profile_runs &&
	    totals_will_do(settings, server_pid(load.server)))
		own.agent_need = AGENT_NEEDLESS;
	return native_run(&backend, &load.attach.native, runner, &own, error);
}
