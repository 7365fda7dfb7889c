/* Waits on the target, and keeps up with it. */
#include <poll.h>
#include <signal.h>

#include "base/clock.h"
#include "runner/parts.h"
#include "target/doorbell.h"
#include "target/interrupts.h"

/* In seconds. Early polls are closer together, so that a short window is looked at too. */
static const double EARLY_POLL = 0.002, EARLY_TIME = 0.05, BUSY_POLL = 0.01, IDLE_POLL = 0.04;
/* What a target gets to clean up in, before it is killed. */
static const double GRACE = 1;

enum {
	WATCH_INTERRUPTS,
	WATCH_DOORBELL,
	WATCH_RINGS,
	WATCH_OUTPUT,
	WATCHED = WATCH_OUTPUT + 2,
};

/* Catches up with the target, and answers it. */
static void session_poll(struct session *session)
{
	g_autoptr(GArray) messages = channel_take_messages(session->channel);
	window_poll(session->window, clock_now());
	meters_drain(session->meters);
	for (guint i = 0; i < messages->len; i++)
		session_read_message(session, &g_array_index(messages, struct received_message, i));
	meters_settle(session->meters);
	session_pin_strays(session);
	tasks_retire(session->tasks);
}

void session_take_line(void *context, const char *line, size_t length)
{
	struct session *session = context;
	bool open = lines_take(session->lines, line, length);
	if (lines_watch(session->settings) != WATCH_LINES_ON_TIME ||
	    open == session->window->wanted)
		return;
	session_poll(session);
	window_output_says(session->window, open);
	session->has_had_window = true;
	meters_settle(session->meters);
}

static void ask_to_stop(struct session *session, int signal_number, bool has_it, double grace)
{
	if (session->kill_at)
		session->kill_at = 1;
	else
		session->kill_at = clock_now() + clock_ticks(grace);
	session->backend->stop(session, signal_number, has_it);
}

/* A program that runs alone may take Ctrl-C as it likes. A second one ends it. */
static void take_interrupts(struct session *session)
{
	struct interrupt interrupt = interrupts_take();
	if (!interrupt.signal_number)
		return;
	bool is_up_to_target = interrupt.from_terminal && session->request->log_fd < 0;
	session->interrupted_by = interrupt.signal_number;
	ask_to_stop(session, interrupt.signal_number, interrupt.from_terminal,
		    is_up_to_target ? 1e9 : GRACE);
}

static uint64_t timeout_at(const struct session *session)
{
	double timeout = session->settings->timeout;
	return timeout > 0 && !session->kill_at ? session->run_started + clock_ticks(timeout)
						: UINT64_MAX;
}

static void enforce_limits(struct session *session)
{
	uint64_t now = session->window->now;
	session->timed_out |= now >= timeout_at(session);
	if (!session->kill_at && (session->timed_out || session->error))
		ask_to_stop(session, SIGTERM, false, GRACE);
	else if (session->kill_at && now >= session->kill_at)
		session->backend->stop(session, SIGKILL, false);
}

/* With some jitter, so that looks at sleeping threads do not fall into step with the target. */
static struct timespec time_to_next_poll(const struct session *session)
{
	const struct window *window = session->window;
	uint64_t latest_start = MAX(session->run_started, meters_opened_at(session->meters));
	double seconds =
		window_is_open(window) || window_wants_samples(window) ? BUSY_POLL : IDLE_POLL;
	if (window->now < latest_start + clock_ticks(EARLY_TIME))
		seconds = EARLY_POLL;
	seconds *= g_random_double_range(0.75, 1.25);
	if (session->most_poll_seconds > 0)
		seconds = MIN(seconds, session->most_poll_seconds);
	uint64_t deadline = MIN(window_next_deadline(window), timeout_at(session)),
		 now = clock_now();
	seconds = MIN(seconds, deadline > now ? clock_seconds((double)(deadline - now)) : 0);
	return (struct timespec){ 0, (long)(seconds * 1e9) };
}

/* Returns false if all that happened was output, which needs no poll of its own. */
static bool wait_for_event(struct session *session, uint64_t *poll_due)
{
	struct pollfd watched[WATCHED] = {
		[WATCH_INTERRUPTS] = { interrupts_fd(), POLLIN },
		[WATCH_DOORBELL] = { session->channel->doorbell_fd, POLLIN },
		[WATCH_RINGS] = { meters_fd(session->meters), POLLIN },
	};
	for (int i = 0; i < 2; i++)
		watched[WATCH_OUTPUT + i] =
			(struct pollfd){ session->output ? output_fd(session->output, i) : -1,
					 POLLIN };
	struct timespec patience = time_to_next_poll(session);
	*poll_due = MIN(*poll_due, clock_now() + clock_ticks((double)patience.tv_nsec / 1e9));
	int ready = ppoll(watched, WATCHED, &patience, NULL);

	if (watched[WATCH_DOORBELL].revents)
		doorbell_acknowledge(session->channel->doorbell);
	if (watched[WATCH_INTERRUPTS].revents)
		take_interrupts(session);
	int streams = 0;
	for (int i = 0; i < 2; i++) {
		if (watched[WATCH_OUTPUT + i].revents) {
			output_pump(session->output, i);
			streams++;
		}
	}
	return !streams || ready > streams || clock_now() >= *poll_due;
}

void session_loop(struct session *session)
{
	const struct session_request *request = session->request;
	for (;;) {
		for (uint64_t due = UINT64_MAX; !wait_for_event(session, &due);)
			;
		bool over = session->backend->is_over(session);
		if (over && session->output)
			output_flush(session->output);
		session_poll(session);
		if (over)
			break;
		meters_poll(session->meters);
		enforce_limits(session);
		if (session->backend->poll)
			session->backend->poll(session);
		if (request->heartbeat)
			request->heartbeat(request->context);
	}
	meters_checkpoint(session->meters);
}
