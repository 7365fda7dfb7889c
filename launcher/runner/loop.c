#include "runner/loop.h"

#include <math.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "runner/steps.h"

struct loop {
	const struct backend *backend;
	void *state;
	struct session session;
};

enum {
	WATCH_INTERRUPTS,
	WATCH_OUTPUT,
	WATCH_BACKEND = WATCH_OUTPUT + 2,
	WATCHED = WATCH_BACKEND + G_N_ELEMENTS((struct wakeups){ 0 }.fds),
};

static void signal_target(const struct loop *loop, struct interrupt interrupt)
{
	if (interrupt.signal_number && !interrupt.from_terminal && loop->backend->signal)
		loop->backend->signal(loop->state, interrupt.signal_number);
}

static int poll_until(struct pollfd watched[WATCHED], uint64_t deadline)
{
	uint64_t now = clock_now();
	double seconds = deadline > now ? clock_seconds((double)(deadline - now)) : 0;
	struct timespec timeout = { (time_t)seconds, (long)(fmod(seconds, 1) * 1e9) };
	return ppoll(watched, WATCHED, deadline == UINT64_MAX ? NULL : &timeout, NULL);
}

/* Sleeps once. Returns false if only output came, with no edge in it, which needs no poll. */
static bool wait_for_event(struct loop *loop, struct wakeups *wakeups)
{
	struct session *session = &loop->session;
	struct pollfd watched[WATCHED] = { [WATCH_INTERRUPTS] = { interrupts_fd(), POLLIN } };
	for (int i = 0; i < 2; i++) {
		int fd = session->output ? output_fd(session->output, i) : -1;
		watched[WATCH_OUTPUT + i] = (struct pollfd){ fd, POLLIN };
	}
	memcpy(&watched[WATCH_BACKEND], wakeups->fds, sizeof wakeups->fds);
	int ready = poll_until(watched, wakeups->deadline), streams = 0;
	memcpy(wakeups->fds, &watched[WATCH_BACKEND], sizeof wakeups->fds);

	if (watched[WATCH_INTERRUPTS].revents)
		signal_target(loop, limits_take_interrupt(&session->limits));
	for (int i = 0; i < 2; i++) {
		if (watched[WATCH_OUTPUT + i].revents) {
			output_pump(session->output, i);
			streams++;
		}
	}
	return !streams || ready > streams || session->queued_edges ||
	       clock_now() >= wakeups->deadline;
}

static void poll_until_over(struct loop *loop)
{
	struct session *session = &loop->session;
	for (;;) {
		struct wakeups wakeups = { { { -1, POLLIN }, { -1, POLLIN } }, UINT64_MAX };
		loop->backend->set_wakeups(loop->state, &wakeups);
		uint64_t limit = limits_deadline(&session->limits);
		wakeups.deadline = MIN(wakeups.deadline, limit);
		while (!wait_for_event(loop, &wakeups))
			;
		bool is_last = loop->backend->is_over(loop->state);
		if (is_last && session->output)
			output_flush(session->output);
		loop->backend->poll(loop->state, &wakeups, is_last);
		if (is_last)
			return;
		signal_target(loop, limits_enforce(&session->limits, session->error));
		if (session->request->heartbeat)
			session->request->heartbeat(session->request->context);
	}
}

static void follow_target(struct loop *loop)
{
	struct session *session = &loop->session;
	const struct session_request *request = session->request;
	/*
	 * Among hundreds of busy threads, a fair share of a CPU is too little to empty perf's
	 * rings. The priority is raised after the fork, so that the target does not inherit it.
	 * Without the privilege it stays as it is.
	 */
	int niceness = getpriority(PRIO_PROCESS, 0);
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	poll_until_over(loop);
	setpriority(PRIO_PROCESS, 0, niceness);
	loop->backend->finish(loop->state);
	if (request->deliver_notes && model_is_set(notes, &session->notes))
		request->deliver_notes(request->context, &session->notes,
				       session->error ? NULL : &session->error);
}

int loop_run(const struct backend *backend, void *state, struct runner *runner,
	     const struct session_request *request, GError **error)
{
	const struct settings *settings = &request->configuration->settings;
	/* A server has its steps around its own start and end. */
	if (!runner->server && !step_run(request, "setup", settings->setup, error))
		return -1;
	struct loop loop = { backend, state };
	struct session *session = &loop.session;
	GError *not_started = NULL;
	session_init(session, runner, request);
	if (backend->start(state, session, &not_started))
		follow_target(&loop);
	session_fail(session, not_started);
	if (backend->release)
		backend->release(state);
	session_clear(session);
	if (!runner->server)
		step_run(request, "teardown", settings->teardown,
			 session->error ? NULL : &session->error);
	if (!session->error)
		return session_status(session);
	g_propagate_error(error, session->error);
	return -1;
}
