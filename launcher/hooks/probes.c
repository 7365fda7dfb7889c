#include "hooks/probes.h"

#include "base/error.h"
#include "hooks/symbols.h"
#include "hooks/trigger.h"
#include "target/trace/ptrace_stop.h"

struct probes {
	const struct settings *settings;
	struct symbolizer *symbolizer;
	void (*announce)(const char *notice);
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

static void add_trigger(struct probes *probes, const char *option, const char *name, uint32_t role)
{
	if (name)
		g_ptr_array_add(probes->triggers, trigger_new(option, name, role));
}

struct probes *probes_new(const struct settings *settings, struct symbolizer *symbolizer,
			  void (*announce)(const char *notice))
{
	struct probes *probes = g_new0(struct probes, 1);
	probes->settings = settings;
	probes->symbolizer = symbolizer;
	probes->announce = announce;
	probes->binaries = binaries_new();
	probes->triggers = g_ptr_array_new_with_free_func((GDestroyNotify)trigger_free);
	probes->warnings = g_ptr_array_new_with_free_func(g_free);
	probes->announced = g_ptr_array_new();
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
	g_ptr_array_unref(probes->announced);
	g_hash_table_unref(probes->binaries);
	g_free(probes);
}

static bool fail_for_removed_markers(const struct binary *binary, GError **error)
{
	return FAIL(error,
		    "the markers in %s are unreachable: either they are weak and undefined and the "
		    "linker set them to null, or the program defines them and they were inlined or "
		    "stripped; include shumai.h instead, or measure with --window whole",
		    binary->name);
}

/* Adds a warning once, and takes ownership of the text. */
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

uint32_t probes_runtime_roles(const struct probes *probes, const GArray *all)
{
	if (probes->settings->function)
		return HOOK_LOADER | HOOK_LONGJMP | HOOK_SWAP_CONTEXT | HOOK_SET_CONTEXT |
		       HOOK_THREAD_EXIT;
	bool starts = stops_without_start(probes) && trigger_is_in(probes->triggers->pdata[0], all);
	return HOOK_LOADER | (starts ? HOOK_START : 0);
}

GArray *probes_hooks_for(struct probes *probes, struct binary *binary, bool injected,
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
	if (injected && !probes->attaching)
		wanted_add_thread_edges(hooks, binary);
	if (of_runtime)
		wanted_add_runtime(hooks, binary, of_runtime);
	return g_steal_pointer(&hooks);
}

bool probes_inspect(struct probes *probes, const char *program, bool *has_markers, GError **error)
{
	struct binary *binary = binaries_open(probes->binaries, program);
	if (binary && probes->markers_mark)
		binary_consult_debug_file(binary, probes->symbolizer);
	*has_markers = binary && (binary->markers.open_windows || binary->markers.removed);
	if (!binary)
		return true;
	/* Any other program may yet have markers in a library or a child. */
	if (binary->markers.removed && (probes->settings->window == WINDOW_MARKERS ||
					(probes->markers_mark && binary_runs_alone(binary))))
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
	const struct settings *settings = probes->settings;
	bool follows_threads =
		settings->frequency || settings->pin || settings->window == WINDOW_THREADS;
	return probes->triggers->len || markers->link || markers->definitions->len ||
	       markers->imports->len || (follows_threads && wanted_has_thread_edges(binary));
}

GArray *probes_search_process(struct probes *probes, struct code *code, struct process *process,
			      const struct binary *only)
{
	struct ptrace_stop *stopped = process_stop(process);
	g_autoptr(GArray) mappings =
		proc_mappings(stopped ? ptrace_stop_tid(stopped) : process->pid);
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

/* Whether a named function might turn up later, in a library or in another program. */
static bool may_run_other_code(const GArray *all, bool injected)
{
	static const char *const ways[] = { "dlopen",	   "dlmopen", "exec", "fexecve",
					    "posix_spawn", "system",  "popen" };
	for (guint i = 0; i < all->len; i++) {
		struct binary *binary = g_array_index(all, struct loaded, i).binary;
		if (injected)
			return all->len > 1 || !binary_runs_alone(binary);
		for (size_t j = 0; j < G_N_ELEMENTS(ways); j++)
			if (symbols_import(binary->file, ways[j]))
				return true;
	}
	return !all->len;
}

static struct binary *program_of(struct probes *probes, const struct process *process)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/exe", proc_live_id(process->pid));
	return binaries_open(probes->binaries, path);
}

bool probes_name_functions(const struct probes *probes)
{
	return probes->triggers->len;
}

bool probes_only_in_program(struct probes *probes, const struct process *process,
			    const struct binary **program)
{
	if (probes->triggers->len || probes->settings->window == WINDOW_MARKERS)
		return false;
	*program = program_of(probes, process);
	if (*program && (*program)->markers.removed)
		probes->without_markers = *program;
	return true;
}

bool probes_check_names(struct probes *probes, const struct process *process, const GArray *all,
			bool injected, GError **error)
{
	if (probes->attaching || !unknown_trigger(probes))
		return true;
	if (!may_run_other_code(all, injected))
		return probes_check_run(probes, error);
	const struct binary *program = program_of(probes, process);
	if (!program || g_ptr_array_find(probes->announced, program, NULL))
		return true;
	g_ptr_array_add(probes->announced, (void *)program);
	for (guint i = 0; i < probes->triggers->len; i++) {
		g_autofree char *notice = trigger_notice(probes->triggers->pdata[i], program);
		if (notice)
			probes->announce(notice);
	}
	return true;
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
	g_autoptr(GArray) all = probes_search_process(probes, code, process, NULL);
	*wanted = search(probes, all);
	for (guint i = 0; i < all->len; i++) {
		struct binary *binary = g_array_index(all, struct loaded, i).binary;
		g_autoptr(GArray) hooks = probes_hooks_for(
			probes, binary, true, probes_runtime_roles(probes, all), error);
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
			    "unreachable: weak undefined markers are lost unless the program is a "
			    "PIE, and markers that it defines are lost by stripping or -flto. "
			    "Include shumai.h, or measure with --window whole");
}

const GPtrArray *probes_warnings(struct probes *probes)
{
	for (guint i = 0; !probes->triggers_have_warned && i < probes->triggers->len; i++)
		warn(probes, trigger_warning(probes->triggers->pdata[i]));
	probes->triggers_have_warned = true;
	return probes->warnings;
}
