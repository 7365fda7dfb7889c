#include "runner/limits.h"

#include <signal.h>

#include "base/clock.h"

void limits_start(struct limits *limits, uint64_t now)
{
	interrupts_take_continuation();
	limits->suspended = false;
	limits->started = now;
}

bool limits_were_suspended(struct limits *limits)
{
	if (interrupts_take_continuation()) {
		limits->suspended = true;
		limits->started = clock_now();
	}
	return limits->suspended;
}

/* A target in the foreground may handle Ctrl-C as it likes. A second interrupt kills it. */
struct interrupt limits_take_interrupt(struct limits *limits)
{
	struct interrupt interrupt = interrupts_take();
	if (!interrupt.signal_number)
		return interrupt;
	limits->interrupted = true;
	if (limits->kill_at)
		limits->kill_at = 1;
	else if (interrupt.from_terminal && limits->in_foreground)
		limits->kill_at = UINT64_MAX;
	else
		limits->kill_at = clock_now() + clock_ticks(limits->grace);
	return interrupt;
}

uint64_t limits_deadline(const struct limits *limits)
{
	if (limits->kill_at)
		return limits->kill_at > clock_now() ? limits->kill_at : UINT64_MAX;
	return limits->timeout > 0 ? limits->started + clock_ticks(limits->timeout) : UINT64_MAX;
}

struct interrupt limits_enforce(struct limits *limits, bool has_failed)
{
	uint64_t now = clock_now();
	if (limits->kill_at)
		return (struct interrupt){ now >= limits->kill_at ? SIGKILL : 0 };
	limits_were_suspended(limits);
	limits->timed_out = now >= limits_deadline(limits);
	if (!limits->timed_out && !has_failed)
		return (struct interrupt){ 0 };
	limits->kill_at = now + clock_ticks(limits->grace);
	return (struct interrupt){ SIGTERM };
}

bool limits_kill_survivors(const struct limits *limits)
{
	return limits->kill_at &&
	       (limits->timed_out || !limits->interrupted || !limits->in_foreground);
}
