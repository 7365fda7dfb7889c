#include "preload/libc/runtimes.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload/core/agent.h"
#include "preload/libc/interpose.h"
#include "preload/libc/python_recursion.h"

static bool names_are_wanted(void)
{
	return agent.shared && agent.shared->wants_runtime_names;
}

/* A JVM that cannot write its map says so on the program's output. */
static bool can_write_map(void)
{
	return SYSCALL(SYS_faccessat, AT_FDCWD, "/tmp", W_OK) == 0;
}

static bool is_first_call(bool *called)
{
	return !__atomic_exchange_n(called, true, __ATOMIC_RELAXED);
}

static bool has_any(const char *text, const char *const *parts)
{
	for (; text && *parts; parts++) {
		if (strstr(text, *parts))
			return true;
	}
	return false;
}

/* The interpreter's options end at a word that is no option and cannot be the value of one. */
static bool options_have_any(const char *const *parts)
{
	static char line[4096];
	long fd = SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	long length = SYSCALL(SYS_read, fd, line, sizeof line - 1);
	SYSCALL(SYS_close, fd);
	const char *before = line;
	for (const char *word = line + strlen(line) + 1; word < line + length;
	     before = word, word += strlen(word) + 1) {
		if (*word != '-' && (*before != '-' || strchr(before, '=')))
			break;
		if ((*word == '-' || strcmp(before, "-X") == 0) && has_any(word, parts))
			return true;
	}
	return false;
}

/* Python 3.12 and later */

/* It means 1. The spelling tells a Python that inherits it that the setting is not the user's. */
#define PYTHON_OUR_VALUE "01"

static bool python_was_asked;

/* Its debug allocator comes later than our audit hook's memory, and aborts when that is freed. */
static bool python_debugs_memory(void)
{
	static const char *const debug[] = { "debug", NULL }, *const dev[] = { "dev", NULL };
	return has_any(getenv("PYTHONMALLOC"), debug) || getenv("PYTHONDEVMODE") ||
	       options_have_any(dev);
}

static void ask_python(void)
{
	static const char *const own_options[] = { "perf", NULL };
	const char *value = getenv("PYTHONPERFSUPPORT");
	if (!loader_function("PyUnstable_WritePerfMapEntry") ||
	    (value && strcmp(value, PYTHON_OUR_VALUE) != 0))
		return;
	/* Python's JIT prints a warning when perf support turns it off. */
	if (getenv("PYTHON_JIT") || getenv("PYTHON_PERF_JIT_SUPPORT") ||
	    options_have_any(own_options) || !can_write_map() || python_debugs_memory() ||
	    !python_reaches_default_depth()) {
		if (value) /* inherited from a Python that we did ask */
			unsetenv("PYTHONPERFSUPPORT");
		return;
	}
	int saved_errno = errno;
	/* A program that embeds Python may yet choose another allocator. */
	if (strncmp(program_invocation_short_name, "python", strlen("python")) == 0)
		python_guard_recursion();
	python_was_asked = setenv("PYTHONPERFSUPPORT", PYTHON_OUR_VALUE, true) == 0;
	errno = saved_errno;
	if (python_was_asked)
		agent_ask(MESSAGE_PERF_MAP, 0);
}

/* Python calls this before it reads its environment. */
EXPORTED char *setlocale(int category, const char *locale)
{
	static bool called;
	if (names_are_wanted() && is_first_call(&called))
		ask_python();
	return NEXT(setlocale)(category, locale);
}

void runtimes_forked(void)
{
	if (python_was_asked && names_are_wanted())
		agent_ask(MESSAGE_PERF_MAP, 0);
}

/* Node. NODE_OPTIONS will not do: it refuses the flags that keep isolate-*.log from being written.
 */

static void ask_node(void)
{
	/* V8 has one log file for all these, and refuses our flags beside --jitless. */
	static const char *const own_options[] = { "perf",    "--prof",	     "-log",
						   "jitless", "interpreted", NULL };
	void (*set_flags)(const char *) = loader_function("_ZN2v82V818SetFlagsFromStringEPKc");
	if (!set_flags || has_any(getenv("NODE_OPTIONS"), own_options) ||
	    options_have_any(own_options) || !can_write_map())
		return;
	set_flags("--perf-basic-prof --interpreted-frames-native-stack --no-logfile-per-isolate "
		  "--logfile=/dev/null");
	agent_ask(MESSAGE_PERF_MAP, 0);
}

/* Node starts its first thread before it starts V8, which then takes no more flags. */
void runtimes_before_new_thread(void)
{
	static bool called;
	if (names_are_wanted() && is_first_call(&called) &&
	    strncmp(program_invocation_short_name, "node", 4) == 0)
		ask_node();
}

/* The JVM from 17. JAVA_TOOL_OPTIONS will not do: it is announced on the program's errors. */

enum {
	JAVA_FIRST_VERSION = 17,
	JAVA_OPTIONS = 3,
};

static bool java_user_has_set(const char *flag, char **arguments, int count)
{
	const char *const parts[] = { flag, NULL };
	bool found = has_any(getenv("JAVA_TOOL_OPTIONS"), parts) ||
		     has_any(getenv("_JAVA_OPTIONS"), parts);
	for (int i = 1; i < count; i++)
		found |= has_any(arguments[i], parts);
	return found;
}

/* A tool such as javac passes options to its JVM with -J. */
static void ask_java(int *count, char ***arguments, bool is_tool)
{
	char **longer = calloc(*count + JAVA_OPTIONS + 1, sizeof *longer), **next = longer;
	if (!longer)
		return;
	size_t skipped = is_tool ? 0 : strlen("-J");
	*next++ = **arguments;
	if (!java_user_has_set("PreserveFramePointer", *arguments, *count))
		*next++ = &"-J-XX:+PreserveFramePointer"[skipped];
	if (!java_user_has_set("DumpPerfMapAtExit", *arguments, *count)) {
		*next++ = &"-J-XX:+UnlockDiagnosticVMOptions"[skipped];
		*next++ = &"-J-XX:+DumpPerfMapAtExit"[skipped];
		agent_ask(MESSAGE_PERF_MAP, 0);
	}
	for (int i = 1; i < *count; i++)
		*next++ = (*arguments)[i];
	*count = (int)(next - longer);
	*arguments = longer;
}

/* libjli's entry, which `java` and the JDK's tools call with their command line. */
EXPORTED int JLI_Launch(int argc, char **argv, int tool_argc, const char **tool_argv,
			int class_count, const char **classes, const char *full_version,
			const char *dot_version, const char *program, const char *launcher,
			unsigned char is_tool, unsigned char wildcards, unsigned char windowed,
			int ergonomics)
{
	const char *version = full_version;
	if (names_are_wanted() && argc > 0 && version &&
	    text_next_number(&version) >= JAVA_FIRST_VERSION && can_write_map())
		ask_java(&argc, &argv, is_tool);
	return NEXT(JLI_Launch)(argc, argv, tool_argc, tool_argv, class_count, classes,
				full_version, dot_version, program, launcher, is_tool, wildcards,
				windowed, ergonomics);
}
