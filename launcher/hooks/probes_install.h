/* Keeps each process's hooks in step with the code that it has loaded. */
#ifndef HOOKS_PROBES_INSTALL_H
#define HOOKS_PROBES_INSTALL_H

#include "hooks/probes.h"

/*
 * Sets what is missing in a process that has an agent (`agent_table`). Called when the agent has
 * started (`is_new_program`), and whenever it says that code was loaded or unloaded; the calling
 * thread waits meanwhile. An error, such as a function that cannot be hooked, ends the run.
 */
bool probes_install(struct probes *probes, struct code *code, struct process *process,
		    bool is_new_program, GError **error);

/* After that: whether the program needed nothing set, and so never will. */
bool probes_left_alone(struct process *process);
/* Instead of probes_install, for a process that has started such a program. */
void probes_forget(struct process *process);

/* The process is a fork of its parent, so it has the parent's hooks. */
void probes_inherit(struct probes *probes, struct process *process);

/* While the process still runs: gives the calls that are under way a moment to end. */
void probes_prepare_to_remove(struct process *process);
/*
 * Restores the code, while ptrace has all threads stopped. Calls that are under way end as usual,
 * and for their sake the hooks on an unwinder stay.
 */
void probes_remove(struct probes *probes, struct process *process);

#endif
