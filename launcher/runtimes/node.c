/* Node. V8 names each function once for each of its compilers. */
#include "runtimes/runtimes.h"

#define HELPER_ROOT "_ZN4node*PlatformWorkerThread*"

/* Cuts ":12" off the end. Returns the digits, or NULL. */
static char *cut_number(char *text)
{
	char *colon = strrchr(text, ':');
	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
		return NULL;
	*colon = '\0';
	return colon + 1;
}

/* Names ("get length") and paths may both have spaces, so a path is known by its start. */
static char *space_before_path(char *text)
{
	return strstr(text, " file://") ?: strstr(text, " /") ?: strrchr(text, ' ');
}

/* "JS:*name /path/script.js:LINE:COLUMN", where the sign tells the compiler. */
static bool read_name(const char *text, struct jit_name *name)
{
	if (!name_matches(text, PATTERNS("JS:*", "LazyCompile:*", "Function:*", "Script:*",
					 "Eval:*", "InterpretedFunction:*")))
		return false;
	text = strchr(text, ':') + 1;
	g_autofree char *function = g_strdup(text + strspn(text, "~^+*'"));
	char *path = space_before_path(function);
	if (!path)
		return false;
	*path++ = '\0';
	path += g_str_has_prefix(path, "file://") ? strlen("file://") : 0;
	const char *last = cut_number(path), *line = cut_number(path) ?: last;
	g_autofree char *anonymous =
		g_strconcat("<anonymous", line ? ":" : "", line ?: "", ">", NULL);
	*name = (struct jit_name){
		script_function_name(*function ? function : anonymous, path, "index."),
		g_strdup(path),
	};
	return true;
}

const struct runtime node_runtime = {
	.modules = PATTERNS("node", "nodejs", "libnode.so*"),
	.read_name = read_name,
	.dispatch = PATTERNS("Builtins_*Handler", "Builtins_*EntryTrampoline", "Builtins_Call*",
			     "Builtins_Construct*", "Builtins_JSConstructStub*", "Builtins_CEntry*",
			     "Builtins_JSEntry", "Builtins_BaselineOutOfLinePrologue"),
	.unnamed = PATTERNS("[anon]", "Builtins_InterpreterEntryTrampoline"),
	.advice = "JavaScript's functions have no names: start node with --perf-basic-prof "
		  "--interpreted-frames-native-stack",
	.locks = RUNTIME_LOCKS(
		{ "the garbage collector", PATTERNS("_ZN2v88internal*14CollectGarbageE*"),
		  .role = RUNTIME_COLLECTOR },
		{ "V8's helpers", PATTERNS(HELPER_ROOT), .role = RUNTIME_BACKGROUND }),
	.parking = { { "Atomics.wait", PATTERNS("v8::internal::Builtin_AtomicsWait(*"),
		       .is_named_by_caller = true } },
	.map_writers = PATTERNS("v8::base::OS::FPrint(*", "v8::internal::*Logger::*"),
	/* One pool collects garbage and compiles. Older releases leave its threads without a name.
	 */
	.helper_threads = PATTERNS("V8 GC/compiler", "V8Worker", "node-V8Worker"),
	.helper_roots = PATTERNS(HELPER_ROOT),
};
