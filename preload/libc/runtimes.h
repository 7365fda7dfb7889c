/*
 * Asks a language runtime to name its code in /tmp/perf-PID.map, by the runtime's own options. Each
 * is asked from inside its process, so wrapper scripts need no care and no other program is
 * touched. Python's part is python.c and python_map.c.
 */
#ifndef PRELOAD_LIBC_RUNTIMES_H
#define PRELOAD_LIBC_RUNTIMES_H

#include <stdbool.h>

#define PERF_MAP_PATH "/tmp/perf-%d.map"

#pragma GCC visibility push(hidden)

bool runtimes_are_wanted(void);
/* A JVM that cannot write its map says so on the program's output. */
bool runtimes_can_write_map(void);
/* Says whether this process writes its map only because we asked. Such a map is removed. */
void runtimes_claim_map(bool is_ours);

void runtimes_before_new_thread(void);
void runtimes_process_ending(void);

static inline bool is_first_call(bool *called)
{
	return !__atomic_exchange_n(called, true, __ATOMIC_RELAXED);
}

/* Whether Python writes a perf map because we asked it to. */
bool python_names_functions(void);
/* Clears the pending exception. The thread must hold the GIL. */
void python_forget_error(void);

#pragma GCC visibility pop

#endif
