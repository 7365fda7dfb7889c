/* What the launcher asks of the agent that it has injected. */
#ifndef PRELOAD_INJECT_ENTRY_H
#define PRELOAD_INJECT_ENTRY_H

#include <stdint.h>

struct inject_request {
	uint64_t shared; /* where the channel is mapped; 0 to let go of it */
} __attribute__((aligned(16)));

/*
 * The image's entry point. Returns the address of shumai_agent_v1; or -EUSERS if the agent serves
 * a launcher that lives, or -EBUSY if a thread is in the middle of an event. No other thread may
 * run the agent's code meanwhile.
 */
long inject_entry(const struct inject_request *request);

#endif
