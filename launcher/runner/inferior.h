/*
 * The inferior, as gdb calls it: a target that runs natively, launched or attached to, with the
 * tasks, the window and the meters that follow it.
 */
#ifndef RUNNER_INFERIOR_H
#define RUNNER_INFERIOR_H

#include "meters/meters.h"
#include "runner/placement.h"
#include "runner/session.h"
#include "runner/stalls.h"

struct inferior {
	struct session *session;
	const struct settings *settings;
	struct probes *probes;
	pid_t pid;
	struct channel *channel;
	struct placement placement;

	/* From `inferior_prepare` on. */
	struct tasks *tasks;
	struct code *code;
	struct window *window;
	struct meters *meters;

	struct stalls stalls;
	unsigned waits_for_us; /* context switches that the target would not make alone */
	bool has_had_window;   /* in any run of the session */
};

/* Call it once `pid` and `channel` are set. */
bool inferior_prepare(struct inferior *inferior, const struct event_list *events, GError **error);
void inferior_clear(struct inferior *inferior);
bool inferior_is_attached(const struct inferior *inferior);
/* Whether this is a timed run of a program that is known not to need the agent. */
bool inferior_is_bare(const struct inferior *inferior);

/* Starts the meters, and the clock of the first run. */
bool inferior_start(struct inferior *inferior, bool has_markers, GError **error);
/* Hooks what is not yet hooked in a process. A failure ends the session. */
void inferior_install_probes(struct inferior *inferior, struct process *process,
			     bool is_new_program);
/* For the first thread of a program whose agent has started. Returns the agent's answer. */
uint64_t inferior_agent_started(struct inferior *inferior, struct thread *thread,
				uint64_t agent_table);

#endif
