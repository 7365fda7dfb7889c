/* Acts on the agent's messages, and answers them. */
#ifndef RUNNER_MESSAGES_H
#define RUNNER_MESSAGES_H

#include "runner/inferior.h"

/* The thread that sent it. NULL if that is none of the target's: the message is then answered. */
struct thread *message_sender(struct inferior *inferior, const struct received_message *received);
/* Returns the answer. MESSAGE_EXECUTING, _WITHDRAWN and _NEXT_ROUND are left to the caller. */
uint64_t message_apply(struct inferior *inferior, struct thread *thread,
		       const struct message *message);
/* Lets the meters take their readings while the sender waits, and then lets it go on. */
void message_answer(struct inferior *inferior, struct thread *thread,
		    const struct received_message *received, uint64_t answer);

#endif
