/* The launcher's end of the memory that it shares with the agent. */
#ifndef TARGET_CHANNEL_H
#define TARGET_CHANNEL_H

#include <glib.h>
#include <stdbool.h>

#include "preload/shared.h"

/* The target can write to `shared`, so what must stay true is kept here as well. */
struct channel {
	struct shared *shared;
	unsigned slot_count;
	uint64_t epoch;
	uint64_t token;
	int segments[SHARED_SEGMENTS]; /* System V IDs, or -1 */
	int doorbell_fd;	       /* readable when a sender waits */
	struct doorbell *doorbell;
	/* For finding the entries that a killed thread has left in use. */
	struct entry_watch {
		uint32_t state;
		pid_t sender; /* of a message, if known */
		uint64_t since;
	} messages[MESSAGE_ENTRIES], snapshots[SNAPSHOT_ENTRIES];
	uint64_t next_reclaim;
};

/* A message as it was when it was taken. */
struct received_message {
	struct message message;
	unsigned entry;
};

/* In System V segments: a process needs neither a descriptor nor a path to attach those. */
struct channel *channel_new(GError **error);
/* In an empty file that a running target can be handed. The descriptor is borrowed. */
struct channel *channel_new_in_file(int fd, GError **error);
void channel_free(struct channel *channel);
typedef struct channel Channel;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Channel, channel_free)

size_t channel_size(const struct channel *channel);
/* The value of SHARED_VARIABLE. */
char *channel_address(const struct channel *channel);

/* Lets processes of that user attach the segments too. */
void channel_admit_user(const struct channel *channel, uid_t user);

/* The messages that have arrived, as messages, oldest first. Each must be answered. */
GArray *channel_take_messages(struct channel *channel);
/* Copies the thread's exit message, if one awaits its answer. It stays in the channel. */
bool channel_peek_exit_message(const struct channel *channel, pid_t tid, struct message *message);
void channel_answer(struct channel *channel, const struct received_message *received,
		    uint64_t answer);

struct slot *channel_slot(const struct channel *channel, unsigned index);
/* Empties a slot that no thread uses any more, for the next one. */
void channel_recycle_slot(struct channel *channel, unsigned index);

const struct stack_snapshot *channel_snapshot(const struct channel *channel, unsigned entry);
void channel_free_snapshot(struct channel *channel, unsigned entry);

#endif
