#include "preload/libc/runtimes.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload/core/agent.h"
#include "preload/libc/interpose.h"

static int32_t claimer; /* the process whose map is ours, which a forked child is not */
static char map_path[32];

bool runtimes_are_wanted(void)
{
	return agent.shared && agent.shared->wants_runtime_names && launcher_is_alive();
}

bool runtimes_can_write_map(void)
{
	return SYSCALL(SYS_faccessat, AT_FDCWD, "/tmp", W_OK) == 0;
}

/* A launcher that lives removes the map itself, once it has opened it. */
void runtimes_process_ending(void)
{
	if (claimer && !launcher_is_alive() && claimer == agent_own_pid())
		SYSCALL(SYS_unlinkat, AT_FDCWD, map_path, 0);
}

void runtimes_claim_map(bool is_ours)
{
	claimer = is_ours ? agent_own_pid() : 0;
	snprintf(map_path, sizeof map_path, PERF_MAP_PATH, claimer);
	agent_ask(MESSAGE_PERF_MAP, is_ours);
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
		if (*word == '-' && has_any(word, parts))
			return true;
	}
	return false;
}

/* Node. NODE_OPTIONS will not do: it refuses the flags that keep isolate-*.log from being written.
 */

static void ask_node(void)
{
	/*
	 * V8 has one log file for the first four, and refuses our flags beside the next two. A
	 * startup snapshot loads only under the flags that it was built with.
	 */
	static const char *const own_options[] = {
		"perf",	     "--prof",	      "-log",		"interpreted", "jitless",
		"lite-mode", "snapshot-blob", "build-snapshot", "sea-config",  NULL
	};
	void (*set_flags)(const char *) = loader_function("_ZN2v82V818SetFlagsFromStringEPKc");
	if (!set_flags || has_any(getenv("NODE_OPTIONS"), own_options) ||
	    options_have_any(own_options) || !runtimes_can_write_map())
		return;
	/* "+" is an unlinked file. Given /dev/null, V8 would log to the program's output. */
	set_flags("--perf-basic-prof --interpreted-frames-native-stack --no-logfile-per-isolate "
		  "--logfile=+");
	runtimes_claim_map(true);
}

/* Node starts its first thread before it starts V8, which then takes no more flags. */
void runtimes_before_new_thread(void)
{
	static bool called;
	if (runtimes_are_wanted() && is_first_call(&called) &&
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
		runtimes_claim_map(true);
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
	if (runtimes_are_wanted() && argc > 0 && version &&
	    text_next_number(&version) >= JAVA_FIRST_VERSION && runtimes_can_write_map())
		ask_java(&argc, &argv, is_tool);
	return NEXT(JLI_Launch)(argc, argv, tool_argc, tool_argv, class_count, classes,
				full_version, dot_version, program, launcher, is_tool, wildcards,
				windowed, ergonomics);
}
