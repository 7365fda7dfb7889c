/* Injects the agent into a static program between its exec and its first instruction. */
#ifndef RUNNER_INJECTION_EXEC_H
#define RUNNER_INJECTION_EXEC_H

#include "runner/injection.h"

/* Lets the held target exec `program`. */
bool injection_release(struct injection *injection, struct spawn *spawn, const char *program,
		       GError **error);
/* Answers MESSAGE_EXECUTING: the thread is about to exec what LD_PRELOAD cannot reach. */
void injection_answer(struct injection *injection, struct thread *thread,
		      const struct received_message *received);

#endif
