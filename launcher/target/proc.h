/* What /proc says of the target. Everything here fails quietly: a task may vanish at any time. */
#ifndef TARGET_PROC_H
#define TARGET_PROC_H

#include <glib.h>
#include <sys/types.h>

#include "preload/usage.h"

enum {
	TASK_NAME_SIZE = 16
};

/* Reads the start of /proc/PID/task/TID/FILE, or of /proc/PID/FILE if `tid` is 0, as a string. */
bool proc_read(pid_t pid, pid_t tid, const char *file, char *text, size_t size);
int proc_open(pid_t pid, pid_t tid, const char *file);

/* Arrays of pid_t. */
GArray *proc_threads(pid_t pid);
GArray *proc_children(pid_t pid, pid_t tid);
/* The process and all that descend from it. */
GArray *proc_tree(pid_t pid);

/* Signals them all, and wakes those that are stopped. */
void proc_signal_tree(pid_t pid, int signal_number);

/* Both are false for a zombie too. A process runs while any of its threads does. */
bool proc_is_running(pid_t pid);
bool proc_thread_is_running(pid_t tid);
/*
 * The ID under which /proc shows the process's memory, program and root: its own, or another
 * thread's once the main thread has exited.
 */
pid_t proc_live_id(pid_t pid);
pid_t proc_parent(pid_t pid);
/* Rounded down, by up to two seconds. */
time_t proc_start_time(pid_t pid);
/* From the "\nNSpid:" or "\nNStgid:" line of `status`: the ID in an inner namespace, or 0. */
pid_t proc_innermost_id(const char *status, const char *label);
bool proc_thread_exists(pid_t pid, pid_t tid);

/*
 * Brings `usage` and `name` up to date; little is read if the thread has not run since. The CPU
 * time of a running thread lags by up to one scheduler tick.
 */
bool proc_thread_usage(pid_t pid, pid_t tid, struct usage *usage, char name[TASK_NAME_SIZE]);
/* CPU time and faults, of ended threads too. */
bool proc_process_usage(pid_t pid, struct usage *usage);
/* Sets the bytes that the process, and the children that it has reaped, read and wrote. */
void proc_process_io(pid_t pid, struct usage *usage);

/* In bytes. */
struct resident {
	uint64_t now;
	uint64_t anonymous; /* the rest is files and shared memory */
	uint64_t peak;
};

/* From the text of /proc/PID/status. */
bool resident_parse(const char *status, struct resident *resident);
bool proc_memory(pid_t pid, struct resident *resident);

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint64_t inode;
	bool executable;
	char *path; /* "" for anonymous memory; with " (deleted)" if the kernel says so */
	bool shared;
};

/* Whether no file lies behind it, under any of the names that the kernel gives such memory. */
bool mapping_is_anonymous(const struct mapping *mapping);

/* All mappings, in order of address; NULL if they cannot be read. */
GArray *proc_mappings(pid_t pid);

#endif
