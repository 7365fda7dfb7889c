#include "runner/native.h"

#include "base/clock.h"
#include "runner/injection_exec.h"
#include "runner/injection_late.h"
#include "runner/messages.h"
#include "target/doorbell.h"

/* In seconds. Early polls are closer together, so that a short window is looked at too. */
static const double EARLY_POLL = 0.002, EARLY_TIME = 0.05, BUSY_POLL = 0.01, IDLE_POLL = 0.04;

enum {
	WAKE_DOORBELL,
	WAKE_RINGS,
};

int native_run(const struct backend *backend, struct native *native, struct runner *runner,
	       const struct session_request *request, GError **error)
{
	native->cache = runner_cache(runner, request->configuration, error);
	return native->cache ? loop_run(backend, native, runner, request, error) : -1;
}

void native_init(struct native *native, struct session *session, int channel_fd)
{
	native->inferior =
		(struct inferior){ session, session->settings, native->cache->probes,
				   .placement = { session->settings, native->cache->cpus } };
	injection_init(&native->injection, &native->inferior, channel_fd);
}

void native_clear(struct native *native)
{
	injection_clear(&native->injection);
	inferior_clear(&native->inferior);
}

/* Whether the agent's messages tell of all that a timed run must know, or there is nothing to tell.
 */
static bool may_sleep(const struct native *native)
{
	const struct inferior *inferior = &native->inferior;
	const struct window *window = inferior->window;
	if (session_is_profiled(inferior->session) || native->left_the_preload)
		return false;
	if (inferior_is_bare(inferior))
		return true;
	FOR_EACH_THREAD(thread, &inferior->tasks->threads) {
		if (!thread->hooked && !thread->ended && thread->tid == thread->process->pid)
			return false;
	}
	/* Windows that follow each other closely send no messages. */
	return !window->source ||
	       !(window->unannounced_activity || (window->armed && !window->announced));
}

/* The jitter keeps the looks at sleeping threads from falling into step with the target. */
static uint64_t next_poll(const struct inferior *inferior)
{
	const struct window *window = inferior->window;
	uint64_t latest_start = MAX(window->started, meters_opened_at(inferior->meters));
	double seconds =
		window_is_open(window) || window_wants_samples(window) ? BUSY_POLL : IDLE_POLL;
	if (!session_is_profiled(inferior->session))
		seconds = IDLE_POLL;
	if (window->now < latest_start + clock_ticks(EARLY_TIME))
		seconds = EARLY_POLL;
	uint64_t due = clock_now() + clock_ticks(seconds * g_random_double_range(0.75, 1.25));
	return MIN(due, window_next_deadline(window));
}

void native_set_wakeups(void *state, struct wakeups *wakeups)
{
	const struct native *native = state;
	uint64_t due = may_sleep(native) ? window_next_deadline(native->inferior.window)
					 : next_poll(&native->inferior);
	wakeups->fds[WAKE_DOORBELL].fd = native->inferior.channel->doorbell_fd;
	wakeups->fds[WAKE_RINGS].fd = meters_fd(native->inferior.meters);
	wakeups->deadline = MIN(due, native->injection.next_sample);
}

static void take_message(struct native *native, const struct received_message *received)
{
	struct inferior *inferior = &native->inferior;
	const struct message *message = &received->message;
	struct thread *thread = message_sender(inferior, received);
	if (!thread)
		return;
	native->left_the_preload |=
		message->kind == MESSAGE_EXECUTING || message->kind == MESSAGE_WITHDRAWN;
	if (message->kind == MESSAGE_WITHDRAWN)
		injection_take_over(&native->injection, thread->process, message->argument);
	if (message->kind == MESSAGE_EXECUTING && !inferior_is_attached(inferior))
		injection_answer(&native->injection, thread, received);
	else if (message->kind == MESSAGE_NEXT_ROUND)
		message_answer(inferior, thread, received, rounds_next(&native->rounds, inferior));
	else
		message_answer(inferior, thread, received,
			       message_apply(inferior, thread, message));
}

/*
 * Brings the window and the meters up to now, and answers all messages but requests for a round.
 * The channel gives an unanswered message again, so keeping the oldest request loses none.
 */
static void catch_up(struct native *native)
{
	struct inferior *inferior = &native->inferior;
	g_autoptr(GArray) messages = channel_take_messages(inferior->channel);
	window_poll(inferior->window, clock_now());
	meters_drain(inferior->meters);
	for (guint i = 0; i < messages->len; i++) {
		const struct received_message *received =
			&g_array_index(messages, struct received_message, i);
		if (received->message.kind != MESSAGE_NEXT_ROUND) {
			take_message(native, received);
		} else if (!native->has_round_request) {
			native->round_request = *received;
			native->has_round_request = true;
		}
	}
	meters_settle(inferior->meters);
	placement_poll(&inferior->placement, inferior->tasks, inferior->window->now);
	tasks_retire(inferior->tasks);
}

static void take_edges(struct native *native)
{
	struct inferior *inferior = &native->inferior;
	for (bool open; session_take_edge(inferior->session, &open);) {
		catch_up(native);
		window_output_says(inferior->window, open);
		inferior->has_had_window = true;
		meters_settle(inferior->meters);
	}
}

/* What a round has printed belongs to it, so its lines are read before it is ended. */
static void take_round_request(struct native *native)
{
	struct output *output = native->inferior.session->output;
	if (output && native->rounds == IN_ROUND)
		output_flush(output);
	take_edges(native);
	take_message(native, &native->round_request);
	native->has_round_request = false;
	if (!session_is_profiled(native->inferior.session))
		injection_stop_sampler(&native->injection);
}

void native_poll(void *state, const struct wakeups *woken, bool is_last)
{
	struct native *native = state;
	struct inferior *inferior = &native->inferior;
	if (woken->fds[WAKE_DOORBELL].revents)
		doorbell_acknowledge(inferior->channel->doorbell);
	take_edges(native);
	catch_up(native);
	if (native->has_round_request)
		take_round_request(native);
	if (is_last) {
		meters_checkpoint(inferior->meters);
		return;
	}
	if (may_sleep(native))
		return;
	meters_poll(inferior->meters);
	if (inferior->window->now >= native->injection.next_look)
		injection_look(&native->injection);
	injection_sample(&native->injection);
}
