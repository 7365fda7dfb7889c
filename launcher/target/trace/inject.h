/*
 * Puts the agent into a seized process. It calls nothing of the target's, whose locks
 * may be taken. The agent's image stays for good, and serves every later attach.
 */
#ifndef TARGET_TRACE_INJECT_H
#define TARGET_TRACE_INJECT_H

#include "target/channel.h"
#include "target/trace/ptrace_stop.h"

/* What a channel's memfd must be called, for a later attach to find its remains. */
#define INJECT_CHANNEL_NAME "shumai-channel"

/* These return the address of the agent's table, or 0. */
uint64_t inject_into_segment(struct ptrace_stop *stopped, const struct channel *channel,
			     GError **error);
/* The process may be another user's or in a container, and may have had an agent before. */
uint64_t inject_into_file(struct ptrace_stop *stopped, const struct channel *channel,
			  int channel_fd, GError **error);

/* Whether these mappings, of a process, include the injected agent. */
bool inject_finds_agent(const GArray *mappings);
bool inject_finds_preloaded_agent(const GArray *mappings);
/* Takes the channel out of the process. Its launcher must have been marked as gone. */
bool inject_withdraw(struct ptrace_stop *stopped, GError **error);

#endif
