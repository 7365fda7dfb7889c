/* Another process's memory, read-only pages included. */
#ifndef HOOKS_MEMORY_H
#define HOOKS_MEMORY_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct memory {
	int fd; /* -1 while it is closed */
	pid_t tid;
	bool is_traced; /* by the thread that uses it */
};

/* For the program that the thread runs now. */
bool memory_open(struct memory *memory, pid_t tid, bool is_traced, GError **error);
void memory_close(struct memory *memory);

bool memory_read(struct memory memory, uint64_t address, void *bytes, size_t size);
/* One system call, so our own death cannot leave half of it done within a page. */
bool memory_write(struct memory memory, uint64_t address, const void *bytes, size_t size,
		  GError **error);
/* Writes the pointer if there is none yet. */
bool memory_fill(struct memory memory, uint64_t address, uint64_t pointer, GError **error);

#endif
