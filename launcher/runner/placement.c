#include "runner/placement.h"

#include "base/clock.h"

static void confine(struct tasks *tasks, const cpu_set_t *cpus)
{
	FOR_EACH_THREAD(thread, &tasks->threads) {
		if (!thread->ended)
			sched_setaffinity(thread->tid, sizeof *cpus, cpus);
	}
}

const cpu_set_t *placement_choose(struct placement *placement, int threads, struct tasks *tasks)
{
	struct shared *shared = placement->shared;
	if (!placement->cpus)
		return NULL;
	/* N threads get N CPUs, so an idle main thread shares one and wastes none. */
	unsigned count =
		threads ? MIN(placement->cpus->len, (unsigned)threads) : placement->cpus->len;
	CPU_ZERO(&placement->used);
	for (unsigned place = 0; place < count; place++) {
		shared->pin_cpus[place] = g_array_index(placement->cpus, int, place);
		shared->pin_loads[place] = 0;
		CPU_SET(shared->pin_cpus[place], &placement->used);
	}
	shared->pin_count = placement->settings->pin ? count : 0;
	shared->allowed_cpus = placement->used;
	if (!placement->settings->limit_cpus) {
		sched_getaffinity(0, sizeof shared->allowed_cpus, &shared->allowed_cpus);
		return NULL;
	}
	shared->reported_cpus = count;
	if (tasks)
		confine(tasks, &placement->used);
	return &placement->used;
}

/* An agent reports a new thread once that gets a CPU, which can take a while. */
static bool is_overdue(const struct thread *thread, uint64_t now)
{
	double patience = thread->process->agent_table ? 0.25 : 0.002;
	return thread->pinned_cpu < 0 && !thread->ended &&
	       thread->born + clock_ticks(patience) < now;
}

static void pin_to(struct thread *thread, int cpu)
{
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	sched_setaffinity(thread->tid, sizeof one, &one);
	thread->pinned_cpu = cpu;
}

void placement_poll(const struct placement *placement, struct tasks *tasks, uint64_t now)
{
	if (!placement->settings->pin)
		return;
	FOR_EACH_THREAD(thread, &tasks->threads) {
		int place = is_overdue(thread, now) ? pin_take_place(placement->shared) : -1;
		if (place < 0 || (unsigned)place >= placement->cpus->len)
			continue;
		thread->pin_place = place;
		pin_to(thread, g_array_index(placement->cpus, int, place));
	}
}

void placement_agent_pinned(const struct placement *placement, struct thread *thread, int cpu)
{
	/* If we pinned the thread too, our call may have overridden the agent's. */
	if (thread->pin_place >= 0)
		pin_to(thread, cpu);
	placement_release(placement, thread);
	thread->pinned_cpu = cpu;
}

void placement_release(const struct placement *placement, struct thread *thread)
{
	pin_leave_place(placement->shared, thread->pin_place);
	thread->pin_place = -1;
}
