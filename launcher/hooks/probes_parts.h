/* What probes.c and probes_install.c share. */
#ifndef HOOKS_PROBES_PARTS_H
#define HOOKS_PROBES_PARTS_H

#include "hooks/probes.h"
#include "hooks/trigger.h"

struct probes {
	const struct settings *settings;
	struct symbolizer *symbolizer;
	GHashTable *binaries;
	GPtrArray *triggers; /* the one that opens windows comes first */
	bool markers_mark;
	bool attaching;

	bool best_effort;
	const struct binary *without_markers; /* the linker has removed them from it */
	GPtrArray *warnings;
	bool triggers_have_warned;
	GPtrArray *announced; /* the programs that were said to lack a named function */
};

/* The process's binaries, or `only` that one, as struct loaded; the triggers have searched them. */
GArray *probes_search_process(struct probes *probes, struct code *code, struct process *process,
			      const struct binary *only);
const struct trigger *probes_unknown_trigger(const struct probes *probes);
/* Tells the user now, and once for each program, of the names that may yet turn up. */
void probes_announce_unknown(struct probes *probes, const struct binary *program);

/* What is wanted of the C library and its loader, in a process with these binaries. */
uint32_t probes_runtime_roles(const struct probes *probes, const GArray *all);
/* An array of struct wanted_hook. */
GArray *probes_hooks_for(struct probes *probes, struct binary *binary, bool injected,
			 uint32_t of_runtime, GError **error);

#endif
