/* What a session does by ptrace for the processes that LD_PRELOAD does not reach. */
#ifndef RUNNER_INJECTION_H
#define RUNNER_INJECTION_H

#include "runner/parts.h"
#include "target/spawn.h"
#include "target/trace/ptrace_stop.h"

struct injection {
	struct session *session;
	int channel_fd; /* of an attach, whose channel is a file; -1 in a launch */
	double longest_pause;
	struct ptrace_sampler *sampler; /* NULL until there is a process that may need it */
	GHashTable *programs;		/* by process ID: a hash of what it ran when last seen */
	uint64_t next_look;
};

/* injection.c */
void injection_init(struct injection *injection, struct session *session, int channel_fd);
void injection_clear(struct injection *injection);
/* After every poll: finds new programs, and samples. */
void injection_poll(struct injection *injection);
/* When the target is left. */
void injection_finish(struct injection *injection);
/* From now on, processes without the agent's timers are sampled by ptrace where that is needed. */
void injection_start_sampler(struct injection *injection);

/* Injects the agent and sets its hooks. */
bool injection_start_agent(struct injection *injection, struct process *process,
			   struct ptrace_stop *stopped, GError **error);
/* Calls `work`, if any, with the running process held, and notes the pause. */
typedef bool (*stopped_work)(void *context, struct process *process, struct ptrace_stop *stopped,
			     GError **error);
bool injection_stop_process(struct injection *injection, struct process *process, stopped_work work,
			    void *context, GError **error);

/* Whether the program's markers, or functions that it may have, are to define the window. */
bool injection_defines_window(const struct session *session, const char *program);
/* Whether the running process has what is to define the window. */
bool injection_is_wanted(const struct session *session, struct process *process, bool *wanted,
			 GError **error);
/* The name of the file that a link in /proc leads to, or the name of any other. */
char *injection_name_of(const char *path);

/* injection_exec.c: catches a static program at its exec */
bool injection_release(struct injection *injection, struct spawn *spawn, const char *program,
		       GError **error);
void injection_answer(struct injection *injection, struct thread *thread,
		      const struct received_message *received);

/* attach_leave.c: restores the code of all processes that have an agent, and dismisses those */
void injection_leave_all(struct injection *injection);

/* injection_late.c: finds the programs that started unseen */
void injection_look(struct injection *injection);

#endif
