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
	enum {
		RUNTIME_LOCK,
		RUNTIME_COLLECTOR, /* unlike a lock, it is held by none of those that wait for it */
		/* No lock: threads come here when the runtime has parked their work, on any lock.
		 */
		RUNTIME_SCHEDULER,
		/* No lock: the collector's own work, during which what it has parked stays so. */
		RUNTIME_BACKGROUND,
	} role;
};

static inline bool runtime_lock_holds_up(const struct runtime_lock *lock)
{
	return lock && (lock->role == RUNTIME_LOCK || lock->role == RUNTIME_COLLECTOR);
}

/*
 * A lock for which a thread sleeps on the same word of its own as for anything else. Only the names
 * of its frames tell, and generated code has none until the run is over.
 */
struct parking_lock {
	struct runtime_lock lock;  /* its `functions` are as they are shown */
	const char *const *unless; /* what else is built on those functions */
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
	const char *cost;	    /* how its names slow a program, or NULL */
	const char *const *sources; /* the files of the functions that have that cost */

	const struct runtime_lock *locks;
	struct parking_lock parking;
	const char *const *map_writers;	   /* where threads queue to write its perf map, as shown */
	const char *const *helper_threads; /* the names of its collector's and compilers' threads */
	/* Where those have no names: the functions that they start in. They get the first name. */
	const char *const *helper_roots;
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
/* The name for a thread that starts in this code, or NULL if that is no runtime's helper. */
const char *runtime_helper_at(struct symbolizer *symbolizer, location_t location);

/* "function (file)", with the file's folder too if `common_name` is all that its name says. */
char *script_function_name(const char *function, const char *path, const char *common_name);

#endif
