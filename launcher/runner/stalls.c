#include "runner/stalls.h"

#include "base/clock.h"

void stalls_count(struct stalls *stalls, struct window *window, const struct thread *thread,
		  const struct message *message)
{
	bool starts = message->kind == MESSAGE_PROCESS_STARTED;
	if (!message->waits || message->time <= window->started || message->time > window->now ||
	    (!starts && message->kind != MESSAGE_PROCESS_ENDING))
		return;
	uint64_t wait = clock_now() - message->time;
	if (thread->tid != window->tasks->root_pid) {
		stalls->of_children += window_is_open(window) ? wait : 0;
		return;
	}
	window->stalled += wait;
	window->stalled_at_start += starts ? wait : 0;
}

/* Neither cost is subtracted from the window: other processes may have worked meanwhile. */
void stalls_report(const struct stalls *stalls, struct run *run)
{
	const double notable_share = 0.03, least_seconds = 0.005;
	/* Roughly the CPU time to load the agent, map the shared memory and send the messages. */
	const double seconds_per_program = 0.0002;
	double held_up = clock_seconds((double)stalls->of_children);
	if (held_up > 0)
		run->metrics.window.held_up = held_up;
	if (held_up > MAX(notable_share * run->metrics.window.seconds, least_seconds) ||
	    seconds_per_program * stalls->programs_started >
		    MAX(notable_share * run->metrics.time.cpu, least_seconds))
		warnings_add(&run->warnings, WARNING_BRIEF_PROCESSES,
			     "the target starts many brief processes, and following them took over "
			     "3%% of the window, so the run took longer and had more page faults "
			     "than it would without shumai-exec");
}
