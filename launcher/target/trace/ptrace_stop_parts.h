/* What hold.c and hold_threads.c share. */
#ifndef TARGET_TRACE_PTRACE_STOP_PARTS_H
#define TARGET_TRACE_PTRACE_STOP_PARTS_H

#include "target/trace/ptrace_stop.h"

struct member {
	struct tracee tracee;
	enum occupation occupation;
	bool interrupted;
};

struct code_range {
	uint64_t start, end;
};

struct hold {
	struct process *process;
	GPtrArray *members;
	GHashTable *tids; /* all that were ever listed */
	GArray *mappings;
	GArray *ranges; /* that no thread may stand in */
	struct member *worker;
	struct errands *errands;
	int64_t first_stop;
	bool all_stopped;
};

/* hold.c */
void hold_end_errands(struct hold *hold);

/* hold_threads.c */
void hold_add_member(struct hold *hold, const struct member *found);
/* Seizes all threads and learns what they do, without stopping any. */
bool hold_survey(struct hold *hold, GError **error);
/* Whether as many threads run as there are CPUs. */
bool hold_is_crowded(const struct hold *hold);

#endif
