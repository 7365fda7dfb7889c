/* What a session does by ptrace for the processes that LD_PRELOAD does not reach. */
#ifndef RUNNER_INJECTION_H
#define RUNNER_INJECTION_H

#include "runner/inferior.h"
#include "target/trace/ptrace_stop.h"

struct injection {
	struct inferior *inferior;
	int channel_fd;			 /* of an attach, whose channel is a file; -1 in a launch */
	double longest_pause;		 /* in seconds */
	struct ptrace_sampler *sampler;	 /* NULL until there is a process that may need it */
	GHashTable *programs;		 /* by process ID: a hash of what it ran when last seen */
	bool lacks_doorbell;		 /* a seccomp filter may keep some agent from waking us */
	uint64_t next_look, next_sample; /* in ticks */
};

void injection_init(struct injection *injection, struct inferior *inferior, int channel_fd);
void injection_clear(struct injection *injection);
/* Takes the ptrace samples that are due, and sets `next_sample`. */
void injection_sample(struct injection *injection);
/* Reports what the ptrace sampler was refused. */
void injection_finish(struct injection *injection);
/* From this call on, processes without the agent's timers are sampled by ptrace where that is
 * needed. */
void injection_start_sampler(struct injection *injection);
void injection_stop_sampler(struct injection *injection);

/* For a process whose agent has withdrawn, for an enum withdrawal. Warns of it. */
void injection_take_over(struct injection *injection, struct process *process, uint64_t reason);

/* Injects the agent and sets its hooks. */
bool injection_start_agent(struct injection *injection, struct process *process,
			   struct ptrace_stop *stopped, GError **error);
/* Calls `work`, if any, with the process in a ptrace stop, and notes how long that lasted. */
typedef bool (*stopped_work)(void *context, struct process *process, struct ptrace_stop *stopped,
			     GError **error);
bool injection_stop_process(struct injection *injection, struct process *process, stopped_work work,
			    void *context, GError **error);

/* Whether the program's markers, or functions that it may have, are to define the window. */
bool injection_defines_window(const struct inferior *inferior, const char *program);
/* Whether the running process has what is to define the window. */
bool injection_is_wanted(const struct inferior *inferior, struct process *process, bool *wanted,
			 GError **error);
/* The name of the file that a link in /proc leads to, or the name of any other. */
char *injection_name_of(const char *path);

#endif
