#include "hooks/wanted.h"

#include <string.h>

#include "base/error.h"
#include "hooks/symbols.h"

#define USE_ENTRIES "; --start-at and --stop-at still work, since they do not hook the return"

GArray *wanted_new(void)
{
	return g_array_new(false, false, sizeof(struct wanted_hook));
}

static struct wanted_hook *hook_with(GArray *hooks, const struct patch *patch)
{
	for (guint i = 0; i < hooks->len; i++)
		if (g_array_index(hooks, struct wanted_hook, i).patch == patch)
			return &g_array_index(hooks, struct wanted_hook, i);
	g_array_append_vals(hooks, &(struct wanted_hook){ patch }, 1);
	return &g_array_index(hooks, struct wanted_hook, hooks->len - 1);
}

bool wanted_add(GArray *hooks, struct binary *binary, uint64_t address, uint32_t roles,
		const char *name, GError **error)
{
	const struct patch *patch = patch_for(binary, address);
	/* Markers are often exported, and rarely called that way: for them a warning will do. */
	bool is_enough = !patch->misses_entries || (roles & HOOK_MARKERS && patch->edits->len);
	if (patch->obstacle || !is_enough)
		return FAIL(error, "cannot hook %s in %s: %s", name, binary->name,
			    patch->obstacle ? patch->obstacle
					    : "it is too short for a jump, or code jumps into its "
					      "first bytes, and not all its callers can be found; "
					      "name a function that calls it, or build it with "
					      "-fpatchable-function-entry=5");
	hook_with(hooks, patch)->roles |= roles;
	return true;
}

bool wanted_add_markers(GArray *hooks, struct binary *binary, GError **error)
{
	const GArray *definitions = binary->markers.definitions;
	const struct marker_definition *all = (const void *)definitions->data;
	for (guint i = 0; i < definitions->len; i++)
		for (guint j = 0; j < i; j++)
			if (all[i].address == all[j].address && all[i].marker != all[j].marker)
				return FAIL(error,
					    "the markers in %s are unreachable: the compiler or "
					    "linker has merged %s and %s into one function; give "
					    "them different bodies, or include shumai.h",
					    binary->name, marker_names[all[j].marker],
					    marker_names[all[i].marker]);
	for (guint i = 0; i < definitions->len; i++)
		if (!wanted_add(hooks, binary, all[i].address, 1U << all[i].marker,
				marker_names[all[i].marker], error))
			return false;
	return true;
}

char *wanted_marker_warning(const GArray *hooks, const struct binary *binary)
{
	for (guint i = 0; i < hooks->len; i++) {
		const struct wanted_hook *hook = &g_array_index(hooks, struct wanted_hook, i);
		if (hook->roles & HOOK_MARKERS && hook->patch->misses_entries)
			return g_strdup_printf("the markers in %s are too short for a jump, so "
					       "calls through a pointer or from another file are "
					       "not seen; shumai.h has no such limit",
					       binary->name);
	}
	return NULL;
}

static const struct {
	const char *name;
	uint32_t role;
	const char *helper;
} runtime_functions[] = {
	{ "_dl_debug_state", HOOK_LOADER },	   { "__libc_start_main", HOOK_START },
	{ "longjmp", HOOK_LONGJMP, "_setjmp" },	   { "_longjmp", HOOK_LONGJMP, "_setjmp" },
	{ "siglongjmp", HOOK_LONGJMP, "_setjmp" }, { "__longjmp_chk", HOOK_LONGJMP, "_setjmp" },
	{ "swapcontext", HOOK_SWAP_CONTEXT },	   { "setcontext", HOOK_SET_CONTEXT },
	{ "pthread_exit", HOOK_THREAD_EXIT },
};

/* Sanitizers define these functions too, but theirs call the C library's. */
static GArray *find_runtime_hooks(struct binary *binary)
{
	GArray *hooks = wanted_new();
	bool is_libc = symbols_function(binary->file, "__libc_start_main");
	for (size_t i = 0; i < G_N_ELEMENTS(runtime_functions); i++) {
		const char *helper_name = runtime_functions[i].helper;
		uint32_t role = runtime_functions[i].role;
		uint64_t address =
			is_libc || role == HOOK_LOADER
				? symbols_function(binary->file, runtime_functions[i].name)
				: 0;
		uint64_t helper =
			address && helper_name ? symbols_function(binary->file, helper_name) : 0;
		if (!address || (helper_name && !helper))
			continue;
		struct wanted_hook *hook = hook_with(hooks, patch_for(binary, address));
		hook->roles |= role;
		hook->helper = helper;
	}
	return hooks;
}

void wanted_add_runtime(GArray *hooks, struct binary *binary, uint32_t roles)
{
	if (!binary->runtime_hooks)
		binary->runtime_hooks = find_runtime_hooks(binary);
	for (guint i = 0; i < binary->runtime_hooks->len; i++) {
		const struct wanted_hook *known =
			&g_array_index(binary->runtime_hooks, struct wanted_hook, i);
		if (!(known->roles & roles) || !known->patch->edits->len)
			continue;
		struct wanted_hook *hook = hook_with(hooks, known->patch);
		hook->roles |= known->roles & roles;
		hook->helper = known->helper;
	}
}

/* The program may have one of that name too; the C library's is local, and linked later. */
static void note_thread_start(void *address, const struct elf_symbol *symbol)
{
	if (symbol->entry.st_info == GELF_ST_INFO(STB_LOCAL, STT_FUNC) &&
	    g_str_equal(symbol->name, "start_thread"))
		*(uint64_t *)address = symbol->entry.st_value;
}

static bool find_thread_edges(const struct binary *binary, uint64_t *start, uint64_t *end)
{
	*start = 0;
	if (binary_has_interpreter(binary) || !symbols_function(binary->file, "pthread_create"))
		return false;
	symbols_each(binary->file, "start_thread", note_thread_start, start);
	*end = symbols_function(binary->file, "__nptl_deallocate_tsd");
	return *start && *end;
}

bool wanted_has_thread_edges(const struct binary *binary)
{
	uint64_t start, end;
	return find_thread_edges(binary, &start, &end);
}

void wanted_add_thread_edges(GArray *hooks, struct binary *binary)
{
	uint64_t start, end;
	if (!find_thread_edges(binary, &start, &end))
		return;
	const struct patch *begins = patch_for(binary, start), *ends = patch_for(binary, end);
	if (begins->obstacle || begins->misses_entries || ends->obstacle || ends->misses_entries)
		return;
	hook_with(hooks, begins)->roles |= HOOK_THREAD_BEGINS;
	hook_with(hooks, ends)->roles |= HOOK_THREAD_ENDS;
}

static bool contains(const struct binary *binary, const char *text)
{
	return memmem(binary->file->contents.data, binary->file->contents.size, text, strlen(text));
}

static bool throws_with_nameless_unwinder(const struct binary *binary)
{
	return elf_file_section(binary->file, ".gcc_except_table", NULL) &&
	       !symbols_import(binary->file, "_Unwind_") &&
	       !symbols_import(binary->file, "__cxa_throw") &&
	       (contains(binary, "St9exception") || contains(binary, "RUST_BACKTRACE"));
}

bool wanted_add_unwinder(GArray *hooks, struct binary *binary, bool agent_is_injected,
			 bool has_function, GError **error)
{
	if (!patch_suits_llvm_unwinder && symbols_function(binary->file, "unw_init_local"))
		return FAIL(error,
			    "exceptions could not pass a hook: %s has LLVM's unwinder, which on "
			    "this processor cannot follow it" USE_ENTRIES,
			    binary->name);
	if (!agent_is_injected)
		return true;
	static const char *const entries[] = { "_Unwind_RaiseException", "_Unwind_ForcedUnwind" };
	bool has_unwinder = symbols_function(binary->file, entries[0]);
	uint64_t helper = has_unwinder ? symbols_function(binary->file, "__register_frame") : 0;
	if (!helper && (has_unwinder || (has_function && throws_with_nameless_unwinder(binary))))
		return FAIL(error,
			    "exceptions could not pass a hook: %s has its own unwinder, but no "
			    "symbol __register_frame" USE_ENTRIES,
			    binary->name);
	for (size_t i = 0; helper && i < G_N_ELEMENTS(entries); i++) {
		uint64_t address = symbols_function(binary->file, entries[i]);
		if (!address)
			continue;
		if (!wanted_add(hooks, binary, address, HOOK_UNWINDER, entries[i], error))
			return false;
		hook_with(hooks, patch_for(binary, address))->helper = helper;
	}
	return true;
}
