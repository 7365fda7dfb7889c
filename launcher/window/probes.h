/* Finds markers and named functions in the target's code, and leads them to the agent. */
#ifndef WINDOW_PROBES_H
#define WINDOW_PROBES_H

#include "plan/plan.h"
#include "target/code.h"

/* For one configuration: what was learnt about a file serves all its runs. */
struct probes;

struct probes *probes_new(const struct settings *settings, struct symbolizer *symbolizer);
void probes_free(struct probes *probes);

/*
 * Looks at the program before it starts, so that no time goes into that during the run. Says
 * whether it has markers that open windows (begins, regions or shumai_run). An error, such as
 * markers that the linker has removed under `--window markers`, stops the sweep.
 */
bool probes_inspect(struct probes *probes, const char *program, bool *has_markers, GError **error);

/*
 * Sets what is missing in a process that has an agent (`agent_table`). Called when the agent has
 * started (`is_new_program`), and whenever it says that code was loaded or unloaded; the calling
 * thread waits meanwhile. An error, such as a function that cannot be hooked, ends the run.
 */
bool probes_install(struct probes *probes, struct code *code, struct process *process,
		    bool is_new_program, GError **error);

/* The process is a fork of its parent, so it has the parent's hooks. */
void probes_inherit(struct probes *probes, struct process *process);

/* For a window that never opened: sets the error, and is true, if it knows why (an unknown name).
 */
bool probes_explain_no_window(struct probes *probes, GError **error);

#endif
