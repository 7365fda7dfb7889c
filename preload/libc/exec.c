/*
 * The functions that start a program. A dynamic one gets the variables that load the agent. Of any
 * other the launcher hears first, so that it can follow this thread and inject the agent.
 */
#include "preload/libc/exec.h"

#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload/core/agent.h"
#include "preload/core/filters.h"
#include "preload/libc/interpose.h"
#include "preload/program.h"

/* Older C libraries do not declare it. */
int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags);

struct launch {
	enum {
		BY_EXEC,
		BY_EXEC_AT,
		BY_DESCRIPTOR,
		BY_SPAWN
	} way;
	bool searches; /* in PATH, for a name without a slash */
	int folder;
	const char *path;
	char *const *arguments;
	int flags;
	pid_t *child;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
};

static int start(const void *context, char *const environment[])
{
	const struct launch *launch = context;
	switch (launch->way) {
	case BY_EXEC:
		return (launch->searches ? NEXT(execvpe) : NEXT(execve))(
			launch->path, launch->arguments, environment);
	case BY_EXEC_AT:
		/* glibc has no function for it before 2.34, and musl has none. */
		if (!NEXT(execveat))
			return (int)syscall(SYS_execveat, launch->folder, launch->path,
					    launch->arguments, environment, launch->flags);
		return NEXT(execveat)(launch->folder, launch->path, launch->arguments, environment,
				      launch->flags);
	case BY_DESCRIPTOR:
		return NEXT(fexecve)(launch->folder, launch->arguments, environment);
	default:
		return (launch->searches ? NEXT(posix_spawnp) : NEXT(posix_spawn))(
			launch->child, launch->path, launch->actions, launch->attributes,
			launch->arguments, environment);
	}
}

static struct program open_in_search_path(const char *name)
{
	const char *folders = getenv("PATH");
	struct program program = { PROGRAM_MISSING, -1 };
	for (folders = folders ? folders : "/bin:/usr/bin"; program.kind == PROGRAM_MISSING;) {
		size_t length = strcspn(folders, ":");
		if (length + strlen(name) + 2 <= PATH_MAX) {
			char path[length + strlen(name) + 2];
			stpcpy(stpcpy(mempcpy(path, folders, length), length ? "/" : ""), name);
			program = program_open(AT_FDCWD, path);
		}
		if (!folders[length])
			break;
		folders += length + 1;
	}
	return program;
}

static struct program open_by_descriptor(int fd)
{
	char path[TEXT_DESCRIPTOR_PATH_SIZE];
	text_descriptor_path(path, fd);
	return program_open(AT_FDCWD, path);
}

static struct program open_program(const struct launch *launch)
{
	if (!launch->path || !*launch->path)
		return launch->folder < 0 ? (struct program){ PROGRAM_MISSING, -1 }
					  : open_by_descriptor(launch->folder);
	if (launch->searches && !strchr(launch->path, '/'))
		return open_in_search_path(launch->path);
	return program_open(launch->folder, launch->path);
}

/* With the channel's variable, the launcher would take the program's children for preloaded. */
static int start_foreign(const void *launch, char *const environment[])
{
	return start_without_channel(start, launch, environment);
}

static int start_by_kind(enum program_kind kind, const struct launch *launch,
			 char *const environment[])
{
	/* A static program has no use for the variables, but its children may have. */
	if (kind == PROGRAM_DYNAMIC || kind == PROGRAM_STATIC)
		return start_with_our_variables(start, launch, environment);
	return kind == PROGRAM_FOREIGN ? start_without_library(start_foreign, launch, environment)
				       : start_without_lost_library(start, launch, environment);
}

static int launch_program(const struct launch *launch, char *const environment[])
{
	if (filters_are_deadly())
		return start_without_channel(start, launch, environment);
	if (!agent.shared || !launcher_is_alive())
		return start(launch, environment);
	struct program program = open_program(launch);
	enum reach reach = program.kind == PROGRAM_DYNAMIC ? reach_of_next_program() : WITHIN_REACH;
	if (reach == OUT_OF_REACH)
		program.kind = PROGRAM_CUT_OFF;
	bool escapes = reach != WITHIN_REACH || program.kind == PROGRAM_STATIC ||
		       program.kind == PROGRAM_SET_ID;
	bool followed = escapes && program.fd >= 0 &&
			agent_ask(MESSAGE_EXECUTING,
				  (uint64_t)program.kind << PROGRAM_KIND_SHIFT | program.fd);
	if (program.fd >= 0)
		SYSCALL(SYS_close, program.fd);

	int result = start_by_kind(program.kind, launch, environment);
	if (followed)
		SYSCALL(SYS_getpid, EXEC_HAS_RETURNED);
	return result;
}

static int exec(const char *path, bool searches, char *const arguments[], char *const environment[])
{
	struct launch launch = { BY_EXEC, searches, AT_FDCWD, path, arguments };
	return launch_program(&launch, environment);
}

EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
	return exec(path, false, argv, envp);
}

EXPORTED int execv(const char *path, char *const argv[])
{
	return exec(path, false, argv, environ);
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[])
{
	return exec(file, true, argv, envp);
}

EXPORTED int execvp(const char *file, char *const argv[])
{
	return exec(file, true, argv, environ);
}

/* The arguments are listed up to a NULL, which the environment may follow. */
static int exec_listed(const char *path, bool searches, bool lists_environment, const char *first,
		       va_list rest)
{
	va_list counted;
	size_t count = 0;
	va_copy(counted, rest);
	for (const char *argument = first; argument; argument = va_arg(counted, const char *))
		count++;
	va_end(counted);

	char *arguments[count + 1];
	arguments[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		arguments[i] = va_arg(rest, char *);
	return exec(path, searches, arguments, lists_environment ? va_arg(rest, char **) : environ);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the parameters' names must be the C library's. */
#define LISTING_EXEC(name, path, searches, lists_environment)                                      \
	EXPORTED int name(const char *path, const char *arg, ...)                                  \
	{                                                                                          \
		va_list rest;                                                                      \
		va_start(rest, arg);                                                               \
		int result = exec_listed(path, searches, lists_environment, arg, rest);            \
		va_end(rest);                                                                      \
		return result;                                                                     \
	}

LISTING_EXEC(execl, path, false, false)
LISTING_EXEC(execle, path, false, true)
LISTING_EXEC(execlp, file, true, false)

EXPORTED int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
	struct launch launch = { BY_EXEC_AT, false, fd, path, argv, flags };
	return launch_program(&launch, envp);
}

EXPORTED int fexecve(int fd, char *const argv[], char *const envp[])
{
	struct launch launch = { BY_DESCRIPTOR, false, fd, NULL, argv };
	return launch_program(&launch, envp);
}

#define SPAWN(name, path, searches)                                                                \
	EXPORTED int name(pid_t *pid, const char *path,                                            \
			  const posix_spawn_file_actions_t *file_actions,                          \
			  const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])  \
	{                                                                                          \
		struct launch launch = { BY_SPAWN, searches, AT_FDCWD,	   path, argv,             \
					 0,	   pid,	     file_actions, attrp };                \
		return launch_program(&launch, envp);                                              \
	}

SPAWN(posix_spawn, path, false)
SPAWN(posix_spawnp, file, true)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The C library starts the shell of these two through none of the functions above. */

EXPORTED int system(const char *command)
{
	if (agent.shared && !filters_are_deadly())
		hide_lost_library_from_children();
	return NEXT(system)(command);
}

EXPORTED FILE *popen(const char *command, const char *modes)
{
	if (agent.shared && !filters_are_deadly())
		hide_lost_library_from_children();
	return NEXT(popen)(command, modes);
}
