/* What kind of memory an address is in, for data that no variable names. */
#ifndef TARGET_MEMORY_KIND_H
#define TARGET_MEMORY_KIND_H

#include <stdint.h>
#include <sys/types.h>

/*
 * Such as "the heap", "a thread's stack" or "shared memory /dev/shm/queue"; NULL if the process
 * has ended. It reads /proc, so ask once for each address, when it is first seen. Free it with
 * g_free.
 */
char *memory_kind_at(pid_t pid, uint64_t address);

#endif
