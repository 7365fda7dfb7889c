#include "meters/brief_processes.h"

#include "base/clock.h"

enum {
	/* In usual periods, by the clock: a busy machine stretches both. */
	BRIEF_LIFE = 20,
	LONGEST_PAUSE = 100,
	FEWEST_PROCESSES = 4,
	/* A sample takes over ten microseconds. */
	SHORTEST_PERIOD_NS = 100000,
};

struct descent {
	pid_t spawner;	 /* its nearest ancestor that was not young itself */
	uint64_t opened; /* of the events that it has inherited; or 0 */
};

static struct descent *descent_of(struct thread *thread)
{
	static const struct part_type part = { sizeof(struct descent), g_free };
	return task_part(&thread->parts, &part);
}

static bool is_within(const struct brief_processes *brief, unsigned periods, uint64_t from,
		      uint64_t to)
{
	return to < from + clock_ticks((double)brief->period_ns * 1e-9 * periods);
}

void brief_processes_forked(struct brief_processes *brief, struct thread *thread,
			    struct thread *creator, uint64_t time)
{
	if (!creator || thread->tid != thread->process->pid)
		return;
	struct descent *descent = descent_of(thread);
	*descent = *descent_of(creator);
	if (!descent->spawner || !is_within(brief, BRIEF_LIFE, creator->born, time))
		descent->spawner = creator->tid;
	if (creator->tid == brief->spawner && time > brief->opened)
		descent->opened = brief->opened;
}

bool brief_processes_exited(struct brief_processes *brief, struct thread *thread, uint64_t time)
{
	if (thread->tid != thread->process->pid)
		return false;
	const struct descent *descent = descent_of(thread);
	bool is_covered = brief->opened && descent->opened == brief->opened;
	if (!is_within(brief, BRIEF_LIFE, thread->born, time))
		return is_covered;
	if (!brief->opened && descent->spawner) {
		bool goes_on = is_within(brief, LONGEST_PAUSE, brief->last_end, time);
		brief->ended = goes_on ? brief->ended + 1 : 1;
		brief->spawner = descent->spawner;
	}
	if (is_covered || !brief->opened)
		brief->last_end = time;
	return is_covered;
}

void brief_processes_poll(struct brief_processes *brief, bool is_sampling, uint64_t now)
{
	bool goes_on = is_sampling && is_within(brief, LONGEST_PAUSE, brief->last_end, now);
	if (brief->opened && !goes_on) {
		perf_sampler_stop_shorter(brief->perf);
		brief->opened = 0;
	}
	if (brief->opened || !goes_on || brief->ended < FEWEST_PROCESSES)
		return;
	brief->ended = 0;
	uint64_t period = MAX(brief->period_ns / 5, SHORTEST_PERIOD_NS);
	brief->weight = (double)period / (double)brief->period_ns;
	if (period < brief->period_ns &&
	    perf_sampler_start_shorter(brief->perf, brief->spawner, period))
		brief->opened = clock_now();
}
