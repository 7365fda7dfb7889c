#include "preload/core/agent.h"

struct agent agent;

int32_t agent_own_pid(void)
{
	long pid = SYSCALL(SYS_getpid);
	return pid > 0 ? (int32_t)pid : agent.pid;
}

int32_t agent_own_tid(void)
{
	long tid = SYSCALL(SYS_gettid);
	if (tid > 0 || !agent.tid_offset)
		return (int32_t)tid;
	return *(const int32_t *)(arch_thread_pointer() + agent.tid_offset); // NOLINT
}

void agent_start(struct shared *shared)
{
	agent.slow_clock = shared->slow_clock;
	long pid = SYSCALL(SYS_getpid);
	/* The one thread of a forked child has its process's ID. */
	agent.pid = pid > 0 ? (int32_t)pid : agent_own_tid();
	agent.announced[SOURCE_REGIONS] = agent.announced[SOURCE_MARKS] = 0;
	agent.announcing.updated = 0;
	__atomic_store_n(&agent.shared, shared, __ATOMIC_RELEASE);
}

void agent_forked(void)
{
	if (agent.shared)
		agent_start(agent.shared);
}
