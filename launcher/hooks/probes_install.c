#include "hooks/probes_install.h"

#include "base/error.h"
#include "hooks/links.h"
#include "hooks/wanted.h"
#include "target/trace/denial.h"
#include "target/trace/ptrace_stop.h"

/* Kept with each process that has hooks, or may come to. */
struct process_probes {
	struct trampolines *trampolines;
	const struct binary *only; /* the program, if its libraries need nothing from us */
	bool injected;
	GArray *done;	 /* of struct loaded */
	bool unfinished; /* `done` may be wrong, or lack something */
	uint32_t loads;
};

static void clear_part(struct process_probes *part)
{
	g_clear_pointer(&part->trampolines, trampolines_free);
	g_clear_pointer(&part->done, g_array_unref);
}

static void free_part(void *part)
{
	clear_part(part);
	g_free(part);
}

static const struct part_type probes_part = { sizeof(struct process_probes), free_part };

static struct process_probes *part_of(struct process *process)
{
	return task_part(&process->parts, &probes_part);
}

static bool contains(const GArray *all, const struct loaded *loaded)
{
	for (guint i = 0; i < all->len; i++) {
		const struct loaded *other = &g_array_index(all, struct loaded, i);
		if (other->binary == loaded->binary && other->bias == loaded->bias)
			return true;
	}
	return false;
}

static bool install_binary(struct probes *probes, struct process_probes *part,
			   const struct loaded *loaded, GError **error)
{
	g_autoptr(GArray) hooks =
		probes_hooks_for(probes, loaded->binary, part->injected,
				 part->only ? 0 : probes_runtime_roles(probes, part->done), error);
	if (!hooks || !links_fill(part->trampolines, loaded, part->injected, error))
		return false;
	trampolines_adopt_leftovers(part->trampolines, loaded);
	for (guint i = 0; i < hooks->len && !part->trampolines->state.wanted_area; i++)
		if (!trampolines_set_hook(part->trampolines, loaded,
					  &g_array_index(hooks, struct wanted_hook, i), error))
			return false;
	return true;
}

static bool install_all(struct probes *probes, struct process_probes *part, GArray *all,
			GError **error)
{
	g_autoptr(GArray) earlier = g_steal_pointer(&part->done);
	part->done = g_array_ref(all);
	for (guint i = 0; i < earlier->len; i++)
		if (!contains(all, &g_array_index(earlier, struct loaded, i)))
			trampolines_forget(part->trampolines,
					   &g_array_index(earlier, struct loaded, i));
	for (guint i = 0; i < all->len && !part->trampolines->state.wanted_area; i++) {
		const struct loaded *loaded = &g_array_index(all, struct loaded, i);
		if ((part->unfinished || !contains(earlier, loaded)) &&
		    !install_binary(probes, part, loaded, error))
			return false;
	}
	part->unfinished = part->trampolines->state.wanted_area;
	part->loads = part->trampolines->state.loads;
	return true;
}

void probes_forget(struct process *process)
{
	struct process_probes *part = part_of(process);
	if (part->trampolines)
		address_space_set_translator(process->space, NULL, NULL);
	clear_part(part);
	*part = (struct process_probes){ .injected = process_stop(process), .unfinished = true };
}

bool probes_left_alone(struct process *process)
{
	return part_of(process)->only && !part_of(process)->trampolines;
}

/* With the preloaded library, most programs need nothing, and only their file is looked at. */
static void start_part(struct probes *probes, struct process *process)
{
	struct process_probes *part = part_of(process);
	probes_forget(process);
	if (!part->injected && probes_only_in_program(probes, process, &part->only)) {
		const struct markers *markers = part->only ? &part->only->markers : NULL;
		if (!markers ||
		    (!markers->definitions->len && (!markers->link || markers->imports->len)))
			return;
	}
	part->trampolines = trampolines_new(process);
	part->done = g_array_new(false, false, sizeof(struct loaded));
}

bool probes_install(struct probes *probes, struct code *code, struct process *process,
		    bool is_new_program, GError **error)
{
	if (is_new_program && probes_name_functions(probes) &&
	    !check_no_shadow_stack(process->pid, error))
		return false;
	if (is_new_program)
		start_part(probes, process);
	struct process_probes *part = part_of(process);
	if (!part->trampolines)
		return true;
	/* If only libraries could need us, the markers that work by themselves will do. */
	bool is_needed =
		is_new_program && (part->only || part->injected || probes_name_functions(probes));
	g_autoptr(GError) failure = NULL;
	if (!trampolines_open(part->trampolines, &failure))
		return !is_needed || !proc_is_running(process->pid) ||
		       FAIL(error, "%s", failure->message);

	bool installed = true;
	const struct hook_state *state = &part->trampolines->state;
	if (!state->wanted_area && (part->unfinished || state->loads != part->loads)) {
		g_autoptr(GArray) all = probes_search_process(probes, code, process, part->only);
		bool is_the_start = is_new_program && !process->parent;
		installed = (!is_the_start ||
			     probes_check_names(probes, process, all, part->injected, error)) &&
			    install_all(probes, part, all, error);
	}
	trampolines_close(part->trampolines);
	return installed;
}

void probes_inherit(struct probes *probes, struct process *process)
{
	(void)probes;
	const struct process_probes *parent = process->parent ? part_of(process->parent) : NULL;
	struct process_probes *part = part_of(process);
	if (!parent || !parent->trampolines || part->trampolines)
		return;
	*part = *parent;
	part->trampolines = trampolines_fork(parent->trampolines, process);
	part->done = g_array_copy(parent->done);
	part->unfinished = true;
}

void probes_prepare_to_remove(struct process *process)
{
	struct process_probes *part = part_of(process);
	if (!part->trampolines || !trampolines_open(part->trampolines, NULL))
		return;
	trampolines_drain_calls(part->trampolines);
	trampolines_close(part->trampolines);
}

void probes_remove(struct probes *probes, struct process *process)
{
	(void)probes;
	struct process_probes *part = part_of(process);
	if (!part->trampolines || !trampolines_open(part->trampolines, NULL))
		return;
	trampolines_remove_hooks(part->trampolines);
	for (guint i = 0; i < part->done->len; i++)
		links_clear(part->trampolines, &g_array_index(part->done, struct loaded, i));
	trampolines_close(part->trampolines);
}
