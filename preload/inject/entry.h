/* What the launcher asks of the agent that it has injected. */
#ifndef PRELOAD_INJECT_ENTRY_H
#define PRELOAD_INJECT_ENTRY_H

#include <stdint.h>

struct inject_request {
	uint64_t shared; /* where the channel is mapped; 0 to let go of it */
} __attribute__((aligned(16)));

/*
 * With a channel: starts the agent, and returns the address of its shumai_agent_v1. Without:
 * returns the address of the agent's pointer to its channel, for the launcher to clear; once that
 * is clear, forgets the channel and returns 0. A refusal is -EUSERS if another launcher is using
 * the agent, and -EBUSY if a thread is in the middle of an event.
 */
long inject_entry(const struct inject_request *request);

#endif
