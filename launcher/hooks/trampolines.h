/* The hooks in one process: the agent's state, the cells, and the edits that lead to them. */
#ifndef HOOKS_TRAMPOLINES_H
#define HOOKS_TRAMPOLINES_H

#include "hooks/memory.h"
#include "hooks/wanted.h"

struct cells {
	struct process *process;
	struct memory memory; /* from cells_open to cells_close */
	uint64_t state_address;
	struct hook_state state; /* as last read */
	GArray *copies;		 /* of the cells, each with its address */
	GArray *sites;		 /* of struct hook_site: those read so far */
	GArray *placed;		 /* the hooks that we set */
	unsigned failed_areas;
};

struct cells *cells_new(struct process *process);
struct cells *cells_fork(const struct cells *parent, struct process *child);
void cells_free(struct cells *cells);

/* Reads the agent's state. The first time, it silences the hooks that an earlier launcher left. */
bool cells_open(struct cells *cells, GError **error);
/* Also lets the unwinder see through all cells and stubs that are known by now. */
void cells_close(struct cells *cells);

/* Stops the threads of a process that the tracer holds: call it before changing what they use. */
bool cells_stop_threads(struct cells *cells, GError **error);

/*
 * Sets a hook, or finds it set. If that takes memory that only the agent can map, it succeeds
 * with `state.wanted_area` set instead, and is to be repeated when the agent asks again.
 */
bool cells_set_hook(struct cells *cells, const struct loaded *loaded,
		    const struct wanted_hook *hook, GError **error);
/* That binary has been unloaded. */
void cells_forget(struct cells *cells, const struct loaded *loaded);
/* Remembers the hooks in this binary that a killed launcher left, so that they are removed too. */
void cells_adopt_leftovers(struct cells *cells, const struct loaded *loaded);
/* Lets no new call through a stub, and waits briefly for those whose end lets all hooks go. */
void cells_drain_calls(struct cells *cells);
/* With all threads stopped. The cells stay, since calls may be on their way through them. */
void cells_remove_hooks(struct cells *cells);

/* For this folder. */

struct cell_copy {
	uint64_t address;
	struct hook_cell cell;
	bool is_left_over;
};

struct placed {
	struct loaded loaded;
	const struct patch *patch;
	guint copy;
};

static inline struct cell_copy *cells_copy(const struct cells *cells, guint index)
{
	return &g_array_index(cells->copies, struct cell_copy, index);
}

/* Takes all other roles from every cell. */
void cells_silence(struct cells *cells, uint32_t roles_to_keep);

/* Takes an unused cell within reach of an address; 0 if the agent must map more, or on error. */
uint64_t areas_take_cell(struct cells *cells, uint64_t near, GError **error);

#endif
