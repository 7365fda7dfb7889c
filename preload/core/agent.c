#include "preload/core/agent.h"

struct agent agent;

void agent_start(struct shared *shared)
{
	agent.slow_clock = shared->slow_clock;
	agent.pid = (int32_t)SYSCALL(SYS_getpid);
	agent.announced[SOURCE_REGIONS] = agent.announced[SOURCE_MARKS] = 0;
	agent.announcing.updated = 0;
	__atomic_store_n(&agent.shared, shared, __ATOMIC_RELEASE);
}

void agent_forked(void)
{
	if (agent.shared)
		agent_start(agent.shared);
}
