#include "runner/rounds.h"

#include "base/clock.h"
#include "runner/collect.h"
#include "target/interrupts.h"

/* Returns whether another round is wanted. */
static bool finish_round(struct inferior *inferior)
{
	struct session *session = inferior->session;
	const struct session_request *request = session->request;
	meters_checkpoint(inferior->meters);
	/* A target that is told to stop may end its round early, and in good order. */
	session->limits.interrupted |= interrupts_seen() != 0;
	if (session->limits.interrupted || session->limits.timed_out)
		session_judge_exit(session);
	collect_run(inferior, NULL);
	return !session->error && !session->limits.kill_at && request->next_round &&
	       request->next_round(request->context, &session->threads);
}

static void start_round(struct inferior *inferior)
{
	struct window *window = inferior->window;
	inferior->has_had_window = true;
	inferior->channel->shared->round_ns = (uint64_t)(inferior->settings->time * 1e9);
	placement_choose(&inferior->placement, inferior->session->threads, inferior->tasks);
	if (!session_is_profiled(inferior->session))
		meters_stop_profiling(inferior->meters);
	meters_start_round(inferior->meters);
	window_poll(window, clock_now());
	session_start_run(inferior->session, window->now);
	inferior->stalls = (struct stalls){ 0 };
	window->stalled = window->stalled_at_start = 0;
	window_start_round(window, window->now);
}

int rounds_next(enum round_state *state, struct inferior *inferior)
{
	struct session *session = inferior->session;
	if (*state == ROUNDS_OVER) {
		g_printerr(
			"shumai-exec: only the first call of shumai_run is measured; this one runs "
			"no round\n");
		return 0;
	}
	if (*state == IN_ROUND && !finish_round(inferior)) {
		/* What the program does after its last round gets a timeout of its own. */
		session->limits.started = clock_now();
		*state = ROUNDS_OVER;
		return 0;
	}
	start_round(inferior);
	/* With --stop-on alone a window opens as its run starts, so in every round. */
	if (*state == IN_ROUND && inferior->settings->stop_on && !inferior->settings->start_on) {
		session_restart_lines(session);
		window_output_says(inferior->window, true);
	}
	*state = IN_ROUND;
	return MAX(session->threads, 1);
}

void rounds_end(enum round_state state, struct inferior *inferior, const struct whole_life *life)
{
	struct run *run = inferior->session->run;
	if (state == ROUNDS_OVER)
		return;
	session_judge_exit(inferior->session);
	if (state == IN_ROUND && !run->failure) {
		run->failure_code = FAILURE_EXIT_STATUS;
		text_set(&run->failure, "exited in the middle of a round");
	}
	collect_run(inferior, state == NO_ROUNDS ? life : NULL);
}
