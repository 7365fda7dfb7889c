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
	int segment;	 /* the System V ID, or -1 */
	int doorbell_fd; /* readable when a sender waits */
	struct doorbell *doorbell;
};

/* A message as it was when it was taken. */
struct received_message {
	struct message message;
	unsigned entry;
};

/* In a System V segment: a process needs neither a descriptor nor a path to attach that. */
struct channel *channel_new(GError **error);
/* In an empty file that a running target can be handed. The descriptor is borrowed. */
struct channel *channel_new_in_file(int fd, GError **error);
void channel_free(struct channel *channel);
typedef struct channel Channel;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Channel, channel_free)

size_t channel_size(const struct channel *channel);
/* The value of SHARED_VARIABLE. */
char *channel_address(const struct channel *channel);

/* The messages that have arrived, as messages, oldest first. Each must be answered. */
GArray *channel_take_messages(struct channel *channel);
void channel_answer(struct channel *channel, const struct received_message *received,
		    uint64_t answer);

struct slot *channel_slot(const struct channel *channel, unsigned index);
/* Empties a slot that no thread uses any more, for the next one. */
void channel_recycle_slot(struct channel *channel, unsigned index);

const struct stack_snapshot *channel_snapshot(const struct channel *channel, unsigned entry);

#endif
