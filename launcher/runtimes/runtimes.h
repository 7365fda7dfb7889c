/*
 * What is particular to a language runtime: one file each, which defines a `struct runtime`. The
 * agent's part, which asks a runtime for its names, is preload/libc/runtimes.c.
 *
 * Names are matched against patterns with "*", and lists of patterns end with NULL.
 */
#ifndef RUNTIMES_RUNTIMES_H
#define RUNTIMES_RUNTIMES_H

#include "symbolizer/symbolizer.h"

#define PATTERNS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A thread that is in one of the functions, asleep or not, is held up by the lock. */
struct runtime_lock {
	const char *name;
	const char *const *functions; /* as they are linked */
	const char *const *callees; /* what the runtime calls for this lock and for nothing else */
	bool is_named_by_caller;    /* a process has many; otherwise one */
	/* It is no lock: threads come here when the runtime has parked their work, on any lock. */
	bool is_scheduler;
};

#define RUNTIME_LOCKS(...) ((const struct runtime_lock[]){ __VA_ARGS__, { NULL } })

struct runtime {
	const char *const *modules; /* its files' names; NULL if it is linked into programs */

	/* For a name in its perf map. False if the name is not of its kind. */
	bool (*read_name)(const char *text, struct jit_name *name);
	const char *const *dispatch; /* native functions that only lead to the next function */
	/* Whether all its own code between two of the program's functions counts as dispatch. */
	bool hides_own_callers;

	const char *const *unnamed; /* the frames that stand for functions without names */
	const char *advice;	    /* for a profile that is full of those */
	const char *side_effect;    /* how asking for names may make a program fail, or NULL */

	const struct runtime_lock *locks;
	const char *const *helper_threads; /* the names of its collector's and compilers' threads */
};

#define RUNTIMES(ROW) ROW(python) ROW(java) ROW(node) ROW(go)

#define DECLARE_RUNTIME(name) extern const struct runtime name##_runtime;
RUNTIMES(DECLARE_RUNTIME)

/* It ends with NULL. */
extern const struct runtime *const runtimes[];

/* `patterns` may be NULL. */
bool name_matches(const char *name, const char *const *patterns);

/* A jit_name_reader for every runtime's names. */
bool runtimes_read_name(const char *text, struct jit_name *name);
/* The runtime that dispatches in this function, or NULL. */
const struct runtime *runtime_of_dispatch(const char *function);
bool runtimes_is_helper_thread(const char *name);

/* "function (file)", with the file's folder too if `common_name` is all that its name says. */
char *script_function_name(const char *function, const char *path, const char *common_name);

#endif
