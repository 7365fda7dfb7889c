/* Decides which markers and named functions to hook in the target's code. */
#ifndef HOOKS_PROBES_H
#define HOOKS_PROBES_H

#include "hooks/binary.h"
#include "plan/plan.h"
#include "target/code.h"

/* For one configuration: what was learnt about a file serves all its runs. */
struct probes;

/* `announce` shows the user a notice at once, while the target runs. */
struct probes *probes_new(const struct settings *settings, struct symbolizer *symbolizer,
			  void (*announce)(const char *notice));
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

/* The process's binaries, or `only` that one, as struct loaded, searched for named functions. */
GArray *probes_search_process(struct probes *probes, struct code *code, struct process *process,
			      const struct binary *only);
/* The roles to hook in the C library and its loader, in a process with these binaries. */
uint32_t probes_runtime_roles(const struct probes *probes, const GArray *all);
/* An array of struct wanted_hook. */
GArray *probes_hooks_for(struct probes *probes, struct binary *binary, bool injected,
			 uint32_t of_runtime, GError **error);
/* Whether --function, --start-at or --stop-at is given. */
bool probes_name_functions(const struct probes *probes);
/*
 * Whether the libraries of a process with the preloaded agent need no hooks. Sets `program` then.
 */
bool probes_only_in_program(struct probes *probes, const struct process *process,
			    const struct binary **program);
/*
 * As a launched program starts with the binaries `all`: fails for a named function that it can
 * never reach, so that a typo does not cost a whole run, and announces one that it may yet load.
 */
bool probes_check_names(struct probes *probes, const struct process *process, const GArray *all,
			bool injected, GError **error);

/* Whether running code may have missed our markers, having seen them null before we came. */
bool probes_are_best_effort(const struct probes *probes);

/* For a window that never opened: sets the error, and is true, if it knows why. */
bool probes_explain_no_window(struct probes *probes, GError **error);
/* Fails, with the nearest names, if a function that was named has been found nowhere. */
bool probes_check_run(struct probes *probes, GError **error);
/* After a run: strings, borrowed. */
const GPtrArray *probes_warnings(struct probes *probes);

#endif
