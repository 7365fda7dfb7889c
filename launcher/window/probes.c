#include "window/probes.h"

#include "plan/error.h"
#include "target/trace/hold.h"
#include "window/hooks/links.h"
#include "window/hooks/symbols.h"
#include "window/hooks/trigger.h"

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
};

/* Kept with each process that has hooks, or may come to. */
struct process_probes {
	struct cells *cells;
	const struct binary *only; /* the program, if its libraries need nothing from us */
	bool injected;
	GArray *done;	 /* of struct loaded */
	bool unfinished; /* `done` may be wrong, or lack something */
	uint32_t loads;
};

static void add_trigger(struct probes *probes, const char *option, const char *name, uint32_t role)
{
	if (name)
		g_ptr_array_add(probes->triggers, trigger_new(option, name, role));
}

struct probes *probes_new(const struct settings *settings, struct symbolizer *symbolizer)
{
	struct probes *probes = g_new0(struct probes, 1);
	probes->settings = settings;
	probes->symbolizer = symbolizer;
	probes->binaries = binaries_new();
	probes->triggers = g_ptr_array_new_with_free_func((GDestroyNotify)trigger_free);
	probes->warnings = g_ptr_array_new_with_free_func(g_free);
	add_trigger(probes, "--function", settings->function, HOOK_FUNCTION);
	add_trigger(probes, "--start-at", settings->start_at, HOOK_START);
	add_trigger(probes, "--stop-at", settings->stop_at, HOOK_STOP);
	probes->markers_mark =
		(settings->window == WINDOW_AUTO || settings->window == WINDOW_MARKERS) &&
		!probes->triggers->len && !settings->start_on && !settings->stop_on;
	return probes;
}

void probes_free(struct probes *probes)
{
	g_ptr_array_unref(probes->triggers);
	g_ptr_array_unref(probes->warnings);
	g_hash_table_unref(probes->binaries);
	g_free(probes);
}

static bool fail_for_removed_markers(const struct binary *binary, GError **error)
{
	return FAIL(
		error,
		"the markers in %s are unreachable: they are weak and undefined, and the linker "
		"has fixed them to null; include shumai.h instead, or build with -fPIE -pie, or "
		"measure with --window whole",
		binary->name);
}

/* Takes the text. */
static void warn(struct probes *probes, char *text)
{
	if (!text || g_ptr_array_find_with_equal_func(probes->warnings, text, g_str_equal, NULL))
		g_free(text);
	else
		g_ptr_array_add(probes->warnings, text);
}

/* Markers that do not define the window are worth a warning, but not the run. */
static bool add_markers(struct probes *probes, struct binary *binary, GArray *hooks, GError **error)
{
	if (binary->markers.removed)
		probes->without_markers = binary;
	g_autoptr(GError) failure = NULL;
	if (wanted_add_markers(hooks, binary, probes->markers_mark ? error : &failure)) {
		warn(probes, wanted_marker_warning(hooks, binary));
		return true;
	}
	if (failure)
		warn(probes, g_strdup(failure->message));
	return !probes->markers_mark;
}

static bool stops_without_start(const struct probes *probes)
{
	return probes->settings->stop_at && !probes->settings->start_at;
}

/* What is wanted of the C library and its loader, in a process with these binaries. */
static uint32_t runtime_roles(const struct probes *probes, const GArray *all)
{
	if (probes->settings->function)
		return HOOK_LOADER | HOOK_LONGJMP | HOOK_SWAP_CONTEXT | HOOK_SET_CONTEXT |
		       HOOK_THREAD_EXIT;
	bool starts = stops_without_start(probes) && trigger_is_in(probes->triggers->pdata[0], all);
	return HOOK_LOADER | (starts ? HOOK_START : 0);
}

static GArray *hooks_for(struct probes *probes, struct binary *binary, bool injected,
			 uint32_t of_runtime, GError **error)
{
	g_autoptr(GArray) hooks = wanted_new();
	for (guint i = 0; i < probes->triggers->len; i++)
		if (!trigger_add_hooks(probes->triggers->pdata[i], binary, hooks, error))
			return NULL;
	if ((probes->settings->function &&
	     !wanted_add_unwinder(hooks, binary, injected, hooks->len, error)) ||
	    !add_markers(probes, binary, hooks, error))
		return NULL;
	if (of_runtime)
		wanted_add_runtime(hooks, binary, of_runtime);
	return g_steal_pointer(&hooks);
}

bool probes_inspect(struct probes *probes, const char *program, bool *has_markers, GError **error)
{
	struct binary *binary = binaries_open(probes->binaries, program);
	*has_markers = binary && (binary->markers.open_windows || binary->markers.removed);
	if (!binary)
		return true;
	if (binary->markers.removed && probes->settings->window == WINDOW_MARKERS)
		return fail_for_removed_markers(binary, error);
	if (probes->triggers->len || binary->markers.definitions->len)
		binary_need_module(binary, probes->symbolizer);
	for (guint i = 0; i < probes->triggers->len; i++)
		if (!trigger_suits_program(probes->triggers->pdata[i], binary, error))
			return false;

	g_autoptr(GArray) hooks = wanted_new();
	return add_markers(probes, binary, hooks, error);
}

/* Returns whether these binaries have one of the named functions. */
static bool search(struct probes *probes, const GArray *all)
{
	bool found = false;
	for (guint i = 0; i < probes->triggers->len; i++) {
		trigger_search(probes->triggers->pdata[i], all);
		found |= trigger_is_in(probes->triggers->pdata[i], all);
	}
	return found;
}

bool probes_need_agent(struct probes *probes, const char *program)
{
	struct binary *binary = binaries_open(probes->binaries, program);
	if (!binary || binary_is_go(binary))
		return false;
	const struct markers *markers = &binary->markers;
	if (markers->removed)
		probes->without_markers = binary;
	if (markers->link || markers->definitions->len || markers->imports->len)
		return true;
	if (!probes->triggers->len)
		return false;
	binary_need_module(binary, probes->symbolizer);
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct loaded));
	g_array_append_vals(all, &(struct loaded){ binary }, 1);
	return search(probes, all) || binary_has_interpreter(binary);
}

static GArray *search_process(struct probes *probes, struct code *code, struct process *process,
			      const struct binary *only)
{
	struct hold *hold = process_hold(process);
	g_autoptr(GArray) mappings = proc_mappings(hold ? hold_tid(hold) : process->pid);
	GArray *loaded = binaries_loaded(probes->binaries, code, process, mappings, only);
	search(probes, loaded);
	return loaded;
}

static const struct trigger *unknown_trigger(const struct probes *probes)
{
	for (guint i = 0; i < probes->triggers->len; i++)
		if (!trigger_is_found(probes->triggers->pdata[i]))
			return probes->triggers->pdata[i];
	return NULL;
}

bool probes_check_run(struct probes *probes, GError **error)
{
	return !unknown_trigger(probes) || trigger_fail_unknown(unknown_trigger(probes), error);
}

bool probes_inspect_process(struct probes *probes, struct code *code, struct process *process,
			    bool *wanted, GError **error)
{
	if (stops_without_start(probes))
		return FAIL(error, "in a running process, --stop-at needs --start-at");
	probes->attaching = true;
	g_autoptr(GArray) all = search_process(probes, code, process, NULL);
	*wanted = search(probes, all);
	for (guint i = 0; i < all->len; i++) {
		struct binary *binary = g_array_index(all, struct loaded, i).binary;
		g_autoptr(GArray) hooks =
			hooks_for(probes, binary, true, runtime_roles(probes, all), error);
		if (!hooks)
			return false;
		*wanted |= !probes->triggers->len && binary->markers.open_windows;
		for (guint j = 0; j < binary->markers.imports->len; j++)
			probes->best_effort |=
				probes->markers_mark &&
				g_array_index(binary->markers.imports, struct marker_import, j)
						.marker != MARKER_TABLE;
	}
	return *wanted || !probes->without_markers || probes->settings->window != WINDOW_MARKERS ||
	       fail_for_removed_markers(probes->without_markers, error);
}

static void clear_part(struct process_probes *part)
{
	g_clear_pointer(&part->cells, cells_free);
	g_clear_pointer(&part->done, g_array_unref);
}

static void free_part(void *part)
{
	clear_part(part);
	g_free(part);
}

static struct process_probes *part_of(struct process *process)
{
	return task_part(&process->parts, PART_PROBES, sizeof(struct process_probes), free_part);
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
		hooks_for(probes, loaded->binary, part->injected,
			  part->only ? 0 : runtime_roles(probes, part->done), error);
	if (!hooks || !links_fill(part->cells, loaded, part->injected, error))
		return false;
	cells_adopt_leftovers(part->cells, loaded);
	for (guint i = 0; i < hooks->len && !part->cells->state.wanted_area; i++)
		if (!cells_set_hook(part->cells, loaded,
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
			cells_forget(part->cells, &g_array_index(earlier, struct loaded, i));
	for (guint i = 0; i < all->len && !part->cells->state.wanted_area; i++) {
		const struct loaded *loaded = &g_array_index(all, struct loaded, i);
		if ((part->unfinished || !contains(earlier, loaded)) &&
		    !install_binary(probes, part, loaded, error))
			return false;
	}
	part->unfinished = part->cells->state.wanted_area;
	part->loads = part->cells->state.loads;
	return true;
}

/* Whether the function might turn up later, in a library or in another program. */
static bool may_run_other_code(const struct process_probes *part, const GArray *all)
{
	static const char *const ways[] = { "dlopen",	   "dlmopen", "exec", "fexecve",
					    "posix_spawn", "system",  "popen" };
	for (guint i = 0; i < all->len; i++) {
		struct binary *binary = g_array_index(all, struct loaded, i).binary;
		if (part->injected)
			return all->len > 1 || symbols_function(binary->file, "execve") ||
			       !elf_file_section(binary->file, ".symtab", NULL);
		for (size_t j = 0; j < G_N_ELEMENTS(ways); j++)
			if (symbols_import(binary->file, ways[j]))
				return true;
	}
	return !all->len;
}

/* With the preloaded library, most programs need nothing, and only their file is looked at. */
static void start_part(struct probes *probes, struct process *process)
{
	struct process_probes *part = part_of(process);
	if (part->cells)
		address_space_set_translator(process->space, NULL, NULL);
	clear_part(part);
	*part = (struct process_probes){ .injected = process_hold(process), .unfinished = true };
	if (!part->injected && !probes->triggers->len &&
	    probes->settings->window != WINDOW_MARKERS) {
		g_autofree char *path = g_strdup_printf("/proc/%d/exe", process->pid);
		const struct binary *program = part->only = binaries_open(probes->binaries, path);
		if (program && program->markers.removed)
			probes->without_markers = program;
		if (!program || (!program->markers.definitions->len &&
				 (!program->markers.link || program->markers.imports->len)))
			return;
	}
	part->cells = cells_new(process);
	part->done = g_array_new(false, false, sizeof(struct loaded));
}

bool probes_install(struct probes *probes, struct code *code, struct process *process,
		    bool is_new_program, GError **error)
{
	if (is_new_program)
		start_part(probes, process);
	struct process_probes *part = part_of(process);
	if (!part->cells)
		return true;
	/* Where only libraries could have needed us, the markers that work by themselves will do.
	 */
	bool is_needed = is_new_program && (part->only || part->injected || probes->triggers->len);
	g_autoptr(GError) failure = NULL;
	if (!cells_open(part->cells, &failure))
		return !is_needed || !proc_is_running(process->pid) ||
		       FAIL(error, "%s", failure->message);

	bool installed = true;
	const struct hook_state *state = &part->cells->state;
	if (!state->wanted_area && (part->unfinished || state->loads != part->loads)) {
		g_autoptr(GArray) all = search_process(probes, code, process, part->only);
		bool names_are_final = is_new_program && !process->parent && !probes->attaching &&
				       unknown_trigger(probes) && !may_run_other_code(part, all);
		installed = (!names_are_final || probes_check_run(probes, error)) &&
			    install_all(probes, part, all, error);
	}
	cells_close(part->cells);
	return installed;
}

void probes_inherit(struct probes *probes, struct process *process)
{
	(void)probes;
	const struct process_probes *parent = process->parent ? part_of(process->parent) : NULL;
	struct process_probes *part = part_of(process);
	if (!parent || !parent->cells || part->cells)
		return;
	*part = *parent;
	part->cells = cells_fork(parent->cells, process);
	part->done = g_array_copy(parent->done);
	part->unfinished = true;
}

void probes_prepare_to_remove(struct process *process)
{
	struct process_probes *part = part_of(process);
	if (!part->cells || !cells_open(part->cells, NULL))
		return;
	cells_drain_calls(part->cells);
	cells_close(part->cells);
}

void probes_remove(struct probes *probes, struct process *process)
{
	(void)probes;
	struct process_probes *part = part_of(process);
	if (!part->cells || !cells_open(part->cells, NULL))
		return;
	cells_remove_hooks(part->cells);
	for (guint i = 0; i < part->done->len; i++)
		links_clear(part->cells, &g_array_index(part->done, struct loaded, i));
	cells_close(part->cells);
}

bool probes_are_best_effort(const struct probes *probes)
{
	return probes->best_effort;
}

bool probes_explain_no_window(struct probes *probes, GError **error)
{

	if (!probes_check_run(probes, error))
		return true;
	if (stops_without_start(probes))
		return !FAIL(error,
			     "--stop-at needs --start-at here: \"%s\" is not there when its "
			     "program starts",
			     probes->settings->stop_at);
	if (probes->triggers->len)
		return !trigger_fail_never_called(probes->triggers->pdata[0], error);
	if (probes->markers_mark && probes->without_markers)
		return !fail_for_removed_markers(probes->without_markers, error);
	return probes->settings->window == WINDOW_MARKERS &&
	       !binaries_have_markers(probes->binaries) &&
	       !FAIL(error, "the window never opened: the program has no markers, or they are "
			    "unreachable: "
			    "a linker removes weak undefined ones unless it makes a PIE, and "
			    "stripping or -flto those that the program defines. "
			    "Include shumai.h, or measure with --window whole");
}

const GPtrArray *probes_warnings(struct probes *probes)
{
	for (guint i = 0; !probes->triggers_have_warned && i < probes->triggers->len; i++)
		warn(probes, trigger_warning(probes->triggers->pdata[i]));
	probes->triggers_have_warned = true;
	return probes->warnings;
}
