/*
 * Asks a language runtime to name its code in /tmp/perf-PID.map, by the runtime's own options. Each
 * is asked from inside its process, so wrapper scripts need no care and no other program is
 * touched.
 */
#ifndef PRELOAD_LIBC_RUNTIMES_H
#define PRELOAD_LIBC_RUNTIMES_H

#pragma GCC visibility push(hidden)

void runtimes_before_new_thread(void);
/* For the child of a fork. */
void runtimes_forked(void);

#pragma GCC visibility pop

#endif
