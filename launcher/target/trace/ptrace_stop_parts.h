/* What hold.c and ptrace_stop_threads.c share. */
#ifndef TARGET_TRACE_PTRACE_STOP_PARTS_H
#define TARGET_TRACE_PTRACE_STOP_PARTS_H

#include "target/trace/ptrace_stop.h"

struct member {
	struct tracee tracee;
	enum syscall_state syscall_state;
	bool interrupted;
};

struct code_range {
	uint64_t start, end;
};

struct ptrace_stop {
	struct process *process;
	GPtrArray *members;
	GHashTable *tids; /* all that were ever listed */
	GArray *mappings;
	GArray *ranges; /* that no thread may stand in */
	struct member *worker;
	struct remote_calls *remote_calls;
	int64_t first_stop;
	bool all_stopped;
};

/* hold.c */
void ptrace_stop_end_remote_calls(struct ptrace_stop *stopped);

/* ptrace_stop_threads.c */
void ptrace_stop_add_member(struct ptrace_stop *stopped, const struct member *found);
/* Seizes all threads and learns what they do, without stopping any. */
bool ptrace_stop_survey(struct ptrace_stop *stopped, GError **error);
/* Whether as many threads run as there are CPUs. */
bool ptrace_stop_is_crowded(const struct ptrace_stop *stopped);

#endif
