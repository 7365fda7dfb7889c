/* --pin and --limit-cpus. The agent pins the threads that it sees start, and we any others. */
#include "base/clock.h"
#include "runner/parts.h"

/* With a thread count, only that many places are used, so that an idle main thread wastes none. */
static unsigned places_in_use(const struct session *session)
{
	unsigned all = session->cache->cpus->len;
	return session->threads ? MIN(all, (unsigned)session->threads) : all;
}

static void limit_running_threads(const struct session *session)
{
	if (!session->tasks)
		return;
	FOR_EACH_THREAD(thread, &session->tasks->threads) {
		if (!thread->ended)
			sched_setaffinity(thread->tid, sizeof session->limited_cpus,
					  &session->limited_cpus);
	}
}

const cpu_set_t *session_place_threads(struct session *session)
{
	const struct settings *settings = session->settings;
	struct shared *shared = session->channel->shared;
	if (!session->cache->cpus)
		return NULL;
	unsigned count = places_in_use(session);
	CPU_ZERO(&session->limited_cpus);
	for (unsigned place = 0; place < count; place++) {
		shared->pin_cpus[place] = g_array_index(session->cache->cpus, int, place);
		shared->pin_loads[place] = 0;
		CPU_SET(shared->pin_cpus[place], &session->limited_cpus);
	}
	shared->pin_count = settings->pin ? count : 0;
	shared->allowed_cpus = session->limited_cpus;
	if (!settings->limit_cpus) {
		sched_getaffinity(0, sizeof shared->allowed_cpus, &shared->allowed_cpus);
		return NULL;
	}
	shared->reported_cpus = count;
	limit_running_threads(session);
	return &session->limited_cpus;
}

/* Where there is an agent, a new thread that is silent is most likely still waiting for a CPU. */
static bool is_stray(const struct session *session, const struct thread *thread)
{
	double time_to_speak = thread->process->agent_table ? 0.25 : 0.002;
	return thread->pinned_cpu < 0 && !thread->ended &&
	       thread->born + clock_ticks(time_to_speak) < session->window->now;
}

static void pin_to(struct thread *thread, int cpu)
{
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	sched_setaffinity(thread->tid, sizeof one, &one);
	thread->pinned_cpu = cpu;
}

void session_pin_strays(struct session *session)
{
	if (!session->settings->pin)
		return;
	FOR_EACH_THREAD(thread, &session->tasks->threads) {
		int place =
			is_stray(session, thread) ? pin_take_place(session->channel->shared) : -1;
		if (place < 0 || (unsigned)place >= session->cache->cpus->len)
			continue;
		thread->pin_place = place;
		pin_to(thread, g_array_index(session->cache->cpus, int, place));
	}
}

void session_pinned_by_agent(struct session *session, struct thread *thread, int cpu)
{
	/* If we took it for a stray meanwhile, our choice may have come last. */
	if (thread->pin_place >= 0)
		pin_to(thread, cpu);
	session_unpin(session, thread);
	thread->pinned_cpu = cpu;
}

void session_unpin(struct session *session, struct thread *thread)
{
	pin_leave_place(session->channel->shared, thread->pin_place);
	thread->pin_place = -1;
}
