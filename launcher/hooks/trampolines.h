/* The hooks in one process: the agent's state, the trampolines, and the edits that lead to them. */
#ifndef HOOKS_TRAMPOLINES_H
#define HOOKS_TRAMPOLINES_H

#include "hooks/memory.h"
#include "hooks/wanted.h"

struct trampolines {
	struct process *process;
	struct memory memory; /* from trampolines_open to trampolines_close */
	uint64_t state_address;
	struct hook_state state; /* as last read */
	GArray *copies;		 /* of the trampolines, each with its address */
	GArray *sites;		 /* of struct hook_site: those read so far */
	GArray *placed;		 /* the hooks that we set */
	unsigned failed_areas;
};

struct trampolines *trampolines_new(struct process *process);
struct trampolines *trampolines_fork(const struct trampolines *parent, struct process *child);
void trampolines_free(struct trampolines *trampolines);

/* Reads the agent's state. The first time, it silences the hooks that an earlier launcher left. */
bool trampolines_open(struct trampolines *trampolines, GError **error);
/* Also lets the unwinder see through all trampolines and stubs that are known by now. */
void trampolines_close(struct trampolines *trampolines);

/* Stops the threads of a seized process: call it before changing what they use. */
bool trampolines_stop_threads(struct trampolines *trampolines, GError **error);

/*
 * Sets a hook, or finds it set. If that takes memory that only the agent can map, it succeeds
 * with `state.wanted_area` set instead, and is to be repeated when the agent asks again.
 */
bool trampolines_set_hook(struct trampolines *trampolines, const struct loaded *loaded,
			  const struct wanted_hook *hook, GError **error);
/* That binary has been unloaded. */
void trampolines_forget(struct trampolines *trampolines, const struct loaded *loaded);
/* Remembers the hooks in this binary that a killed launcher left, so that they are removed too. */
void trampolines_adopt_leftovers(struct trampolines *trampolines, const struct loaded *loaded);
/* Lets no new call through a stub, and waits briefly for those whose end lets all hooks go. */
void trampolines_drain_calls(struct trampolines *trampolines);
/* With all threads stopped. The trampolines stay, since calls may be on their way through them. */
void trampolines_remove_hooks(struct trampolines *trampolines);

/* For this folder. */

struct trampoline_copy {
	uint64_t address;
	struct hook_trampoline trampoline;
	bool is_left_over;
};

struct placed {
	struct loaded loaded;
	const struct patch *patch;
	guint copy;
};

static inline struct trampoline_copy *trampolines_copy(const struct trampolines *trampolines,
						       guint index)
{
	return &g_array_index(trampolines->copies, struct trampoline_copy, index);
}

/* Takes all other roles from every trampoline. */
void trampolines_silence(struct trampolines *trampolines, uint32_t roles_to_keep);

/* Takes an unused trampoline within reach of an address; 0 if the agent must map more, or on error.
 */
uint64_t areas_take_trampoline(struct trampolines *trampolines, uint64_t near, GError **error);

#endif
