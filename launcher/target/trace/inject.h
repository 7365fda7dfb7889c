/*
 * Puts the agent into a process that is being held. It calls nothing of the target's, whose locks
 * may be taken. The agent's image stays for good, and serves every later attach.
 */
#ifndef TARGET_TRACE_INJECT_H
#define TARGET_TRACE_INJECT_H

#include "preload/inject/entry.h"
#include "target/channel.h"
#include "target/trace/hold.h"

/* These return the address of the agent's table, or 0. `flags` are of enum inject_flag. */

/* For a program that was launched: the agent joins the channel's System V segment. */
uint64_t inject_into_segment(struct hold *hold, const struct channel *channel, unsigned flags,
			     GError **error);
/*
 * For a running process, which may be another user's or in a container: it makes the file for a
 * new channel. `*channel_fd` is ours for that file, and the caller's to close.
 */
uint64_t inject_with_new_channel(struct hold *hold, struct channel **channel, int *channel_fd,
				 GError **error);
/* For one more process that is to share that channel. */
uint64_t inject_into_file(struct hold *hold, const struct channel *channel, int channel_fd,
			  GError **error);

/* Whether these mappings, of a process, include the injected agent. */
bool inject_finds_agent(const GArray *mappings);
/* Takes the channel out of the process. Its launcher must have been marked as gone. */
bool inject_withdraw(struct hold *hold, GError **error);

#endif
