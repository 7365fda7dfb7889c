/* Finds markers and named functions in the target's code, and leads them to the agent. */
#ifndef HOOKS_PROBES_H
#define HOOKS_PROBES_H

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

/* Whether an agent that is injected into this program would have anything to do. */
bool probes_need_agent(struct probes *probes, const char *program);

/*
 * Like probes_inspect for a process that is to be attached to, which it leaves untouched. `wanted`
 * says whether it has markers that open windows, or a named function. Once all processes have been
 * inspected, probes_check_run tells of a name that none of them has.
 */
bool probes_inspect_process(struct probes *probes, struct code *code, struct process *process,
			    bool *wanted, GError **error);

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
 * Restores the code, while the tracer holds all threads. Calls that are under way end as usual,
 * and for their sake the hooks on an unwinder stay.
 */
void probes_remove(struct probes *probes, struct process *process);

/* Whether running code may have missed our markers, having seen them null before we came. */
bool probes_are_best_effort(const struct probes *probes);

/* For a window that never opened: sets the error, and is true, if it knows why. */
bool probes_explain_no_window(struct probes *probes, GError **error);
/* Fails, with the nearest names, if a function that was named has been found nowhere. */
bool probes_check_run(struct probes *probes, GError **error);
/* After a run: strings, borrowed. */
const GPtrArray *probes_warnings(struct probes *probes);

#endif
