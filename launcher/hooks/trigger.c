#include "hooks/trigger.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/nearest.h"
#include "base/pattern.h"
#include "hooks/coroutines.h"
#include "hooks/inlined.h"
#include "hooks/names.h"
#include "hooks/symbols.h"

enum {
	MOST_LISTED = 8,
	/* Debug information to read, in bytes: for a warning, and to explain a failure. */
	QUICK_LOOK = 2 << 20,
	THOROUGH_LOOK = 128 << 20,
};

struct trigger {
	const char *option;
	const char *name;
	uint32_t role;
	GPtrArray *searched;   /* binaries, in the order met */
	GHashTable *functions; /* for each of them, an array of struct named_function */
	bool has_whole_match;
	GPtrArray *longer_names; /* what it may be short for */
	char *meant;		 /* the only one of those, while there was only one */
};

struct trigger *trigger_new(const char *option, const char *name, uint32_t role)
{
	struct trigger *trigger = g_new(struct trigger, 1);
	*trigger = (struct trigger){
		option,
		name,
		role,
		g_ptr_array_new(),
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
		.longer_names = g_ptr_array_new_with_free_func(g_free),
	};
	return trigger;
}

void trigger_free(struct trigger *trigger)
{
	g_ptr_array_unref(trigger->searched);
	g_hash_table_unref(trigger->functions);
	g_ptr_array_unref(trigger->longer_names);
	g_free(trigger->meant);
	g_free(trigger);
}

static void add_once(GPtrArray *names, char *name)
{
	if (g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
		g_free(name);
	else
		g_ptr_array_add(names, name);
}

static const GArray *search_binary(struct trigger *trigger, struct binary *binary)
{
	GArray *found = g_hash_table_lookup(trigger->functions, binary);
	if (found)
		return found;
	found = functions_named(binary->module, binary->path, trigger->name);
	g_hash_table_insert(trigger->functions, binary, found);
	g_ptr_array_add(trigger->searched, binary);
	for (guint i = 0; i < found->len; i++) {
		const struct named_function *named =
			&g_array_index(found, struct named_function, i);
		if (named->match == MATCH_WHOLE)
			trigger->has_whole_match = true;
		else
			add_once(trigger->longer_names, name_plain(named->function.linkage_name));
	}
	return found;
}

void trigger_search(struct trigger *trigger, const GArray *loaded)
{
	for (guint i = 0; i < loaded->len; i++)
		search_binary(trigger, g_array_index(loaded, struct loaded, i).binary);
	if (!trigger_is_found(trigger) && trigger->longer_names->len == 1)
		trigger->meant = g_strdup(trigger->longer_names->pdata[0]);
}

bool trigger_is_found(const struct trigger *trigger)
{
	return trigger->has_whole_match || trigger->meant;
}

static bool is_meant(const struct trigger *trigger, const struct named_function *named)
{
	if (named->match == MATCH_WHOLE || !trigger->meant)
		return named->match == MATCH_WHOLE;
	g_autofree char *plain = name_plain(named->function.linkage_name);
	return g_str_equal(plain, trigger->meant);
}

bool trigger_is_in(const struct trigger *trigger, const GArray *loaded)
{
	for (guint i = 0; i < loaded->len; i++) {
		const GArray *found = g_hash_table_lookup(
			trigger->functions, g_array_index(loaded, struct loaded, i).binary);
		for (guint j = 0; j < found->len; j++)
			if (is_meant(trigger, &g_array_index(found, struct named_function, j)))
				return true;
	}
	return false;
}

static bool fail_for_go(const struct trigger *trigger, const struct binary *binary, GError **error)
{
	return FAIL(
		error,
		"%s: cannot hook %s in %s: Go moves its stacks, and stops at a return address "
		"that it does not know; use --start-on and --stop-on, or --delay and --duration",
		trigger->option, trigger->name, binary->name);
}

bool trigger_suits_program(struct trigger *trigger, struct binary *program, GError **error)
{
	/* It may still call the function in a C library. */
	return !binary_is_go(program) ||
	       (binary_has_interpreter(program) && !search_binary(trigger, program)->len &&
		!g_str_has_prefix(trigger->name, "main.")) ||
	       fail_for_go(trigger, program, error);
}

static bool starts_function(const struct binary *binary, uint64_t address,
			    struct function *function)
{
	return module_function_at(binary->module, address, function) &&
	       function->address == address;
}

static void scan(const struct binary *binary, const struct function *function, GArray *formed,
		 GArray *branches)
{
	struct bytes code = elf_file_code_at(binary->file, function->address);
	code.size = MIN(code.size, function->size);
	patch_scan_code(code, function->address, formed, branches);
}

/*
 * The functions that an ifunc's resolver, or one that it calls, can return. Running it instead
 * would take a C library that has started, and a file that is relocated.
 */
static GArray *implementations_of(const struct binary *binary, const struct function *resolver)
{
	GArray *formed = g_array_new(false, false, sizeof(uint64_t));
	g_autoptr(GArray) branches = g_array_new(false, false, sizeof(uint64_t));
	struct function function;
	if (starts_function(binary, resolver->address, &function))
		scan(binary, &function, formed, branches);
	for (guint i = 0, direct = branches->len; i < direct; i++)
		if (starts_function(binary, g_array_index(branches, uint64_t, i), &function))
			scan(binary, &function, formed, branches);
	for (guint i = formed->len; i-- > 0;)
		if (!starts_function(binary, g_array_index(formed, uint64_t, i), &function))
			g_array_remove_index_fast(formed, i);
	return formed;
}

static const char *obstacle_in_libc(const struct trigger *trigger, const struct function *function)
{
	static const char *const ask_who_calls[] = { "dlopen", "dlmopen", "dlsym", "dlvsym", NULL };
	static const char *const from_the_kernel[] = { "time", "gettimeofday", NULL };
	if (trigger->role == HOOK_FUNCTION && g_strv_contains(ask_who_calls, trigger->name))
		return "what it does depends on its return address, which the hook would change";
	if (function->indirect && g_strv_contains(from_the_kernel, trigger->name))
		return "calls of it go straight to the kernel's vdso";
	return NULL;
}

static bool add_function(const struct trigger *trigger, struct binary *binary,
			 const struct function *function, GArray *hooks, GError **error)
{
	g_autofree char *name = function->linkage_name ? symbolizer_demangle(function->linkage_name)
						       : g_strdup(trigger->name);
	const char *obstacle = obstacle_in_libc(trigger, function);
	if (obstacle && symbols_function(binary->file, "__libc_start_main"))
		return FAIL(error, "cannot hook %s in %s: %s", name, binary->name, obstacle);
	if (trigger->role == HOOK_FUNCTION && name &&
	    pattern_matches("^(Builtins|v8::internal::(Builtin|Runtime))_", name))
		return FAIL(error,
			    "cannot hook %s in %s: V8's garbage collector reads its return "
			    "address, which the hook would change",
			    name, binary->name);
	if (!function->indirect)
		return wanted_add(hooks, binary, function->address, trigger->role, name, error);

	g_autoptr(GArray) addresses = implementations_of(binary, function);
	if (!addresses->len)
		return FAIL(error,
			    "cannot hook %s in %s: it is an ifunc, and the implementations that it "
			    "chooses from could not be found; name the one that a flamegraph shows",
			    name, binary->name);
	for (guint i = 0; i < addresses->len; i++)
		if (!wanted_add(hooks, binary, g_array_index(addresses, uint64_t, i), trigger->role,
				name, error))
			return false;
	return true;
}

static bool fail_for_coroutine(const struct trigger *trigger, const struct binary *binary,
			       const struct function *body, GError **error)
{
	return FAIL(error,
		    "%s: %s is a coroutine, whose call only creates it; name the function that "
		    "runs it to its end, or its body, %s+0x%" PRIx64
		    ", to make each resumption a window",
		    trigger->option, trigger->name, binary->name, body->address);
}

bool trigger_add_hooks(struct trigger *trigger, struct binary *binary, GArray *hooks,
		       GError **error)
{
	const GArray *found = search_binary(trigger, binary);
	bool may_be_coroutine =
		found->len && trigger->role == HOOK_FUNCTION && !strcasestr(trigger->name, "+0x");
	g_autoptr(GArray) bodies = may_be_coroutine ? coroutine_bodies(binary->module) : NULL;
	for (guint i = 0; i < found->len; i++) {
		const struct named_function *named =
			&g_array_index(found, struct named_function, i);
		if (!is_meant(trigger, named))
			continue;
		if (binary_is_go(binary))
			return fail_for_go(trigger, binary, error);
		const struct function *body =
			bodies ? coroutine_body_of(bodies, named->function.linkage_name) : NULL;
		if (body)
			return fail_for_coroutine(trigger, binary, body, error);
		if (!add_function(trigger, binary, &named->function, hooks, error)) {
			g_prefix_error(error, "%s: ", trigger->option);
			return false;
		}
	}
	return true;
}

static char *listing(const GPtrArray *names)
{
	GString *text = g_string_new(NULL);
	for (guint i = 0; i < MIN(names->len, MOST_LISTED); i++)
		g_string_append_printf(text, "%s\"%s\"", i ? ", " : "", (char *)names->pdata[i]);
	if (names->len > MOST_LISTED)
		g_string_append_printf(text, " and %u more", names->len - MOST_LISTED);
	return g_string_free(text, false);
}

/* The functions that it was inlined into, as a list; or NULL. */
static char *inlined_places(const struct trigger *trigger, size_t budget)
{
	g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; i < trigger->searched->len; i++) {
		const struct binary *binary = trigger->searched->pdata[i];
		const GArray *found = g_hash_table_lookup(trigger->functions, binary);
		if (found->len || !trigger_is_found(trigger))
			inlined_find_hosts(
				binary->file, trigger->meant ? trigger->meant : trigger->name,
				found->len ? g_array_index(found, struct named_function, 0)
						     .function.address
					   : 0,
				budget, places);
	}
	return places->len ? listing(places) : NULL;
}

/* The end of a message, as from `nearest_names`. */
static char *suggestions(const struct trigger *trigger)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; i < trigger->searched->len; i++) {
		const struct binary *binary = trigger->searched->pdata[i];
		names_collect_similar(binary->module, trigger->name, names);
	}
	return nearest_names(trigger->name, (const char *const *)names->pdata, names->len);
}

char *trigger_notice(const struct trigger *trigger, const struct binary *program)
{
	if (trigger_is_found(trigger))
		return NULL;
	g_autofree char *longer = listing(trigger->longer_names);
	g_autofree char *hint =
		*longer ? g_strconcat("; it could be ", longer, NULL) : suggestions(trigger);
	return g_strdup_printf("%s: \"%s\" is not in %s or its libraries, so it will be sought in "
			       "the libraries that it opens and the programs that it starts%s",
			       trigger->option, trigger->name, program->name, hint);
}

static bool fail_with_nearest(const struct trigger *trigger, GError **error)
{
	g_autofree char *nearest = suggestions(trigger);
	return FAIL(
		error, "%s: no function \"%s\" in the program or its libraries%s", trigger->option,
		trigger->name,
		*nearest ? nearest
			 : "; one that was stripped goes by MODULE+0xOFFSET, as a flamegraph shows "
			   "it, and one that was inlined everywhere cannot be hooked");
}

bool trigger_fail_unknown(const struct trigger *trigger, GError **error)
{
	if (trigger->longer_names->len > 1) {
		g_autofree char *names = listing(trigger->longer_names);
		return FAIL(error, "%s: \"%s\" could be %s; give one in full", trigger->option,
			    trigger->name, names);
	}
	g_autofree char *places = inlined_places(trigger, THOROUGH_LOOK);
	if (!places)
		return fail_with_nearest(trigger, error);
	return FAIL(error,
		    "%s: \"%s\" has no code of its own, since it was inlined into %s; name such a "
		    "function, or mark this one noinline",
		    trigger->option, trigger->name, places);
}

bool trigger_fail_never_called(const struct trigger *trigger, GError **error)
{
	g_autofree char *places = inlined_places(trigger, THOROUGH_LOOK);
	if (places)
		return FAIL(error,
			    "%s: \"%s\" was never called, but it was inlined into %s; name such a "
			    "function, or mark this one noinline",
			    trigger->option, trigger->name, places);
	return FAIL(error,
		    "%s: \"%s\" was never called; calls that the compiler has inlined do not count",
		    trigger->option, trigger->name);
}

char *trigger_warning(const struct trigger *trigger)
{
	g_autofree char *places =
		trigger_is_found(trigger) ? inlined_places(trigger, QUICK_LOOK) : NULL;
	return places ? g_strdup_printf(
				"%s: \"%s\" was also inlined into %s, and those calls are not seen",
				trigger->option, trigger->name, places)
		      : NULL;
}
