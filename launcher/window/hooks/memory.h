/* Another process's memory, read-only pages included. */
#ifndef WINDOW_HOOKS_MEMORY_H
#define WINDOW_HOOKS_MEMORY_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A descriptor for the program that the process runs now, or -1. */
int memory_open(pid_t pid, GError **error);

bool memory_read(int memory, uint64_t address, void *bytes, size_t size);
/* One system call, so our own death cannot leave half of it done within a page. */
bool memory_write(int memory, uint64_t address, const void *bytes, size_t size, GError **error);
/* Writes the pointer if there is none yet. */
bool memory_fill(int memory, uint64_t address, uint64_t pointer, GError **error);

#endif
