/* A process in our hands for a moment. No thread of it stops before something needs that. */
#ifndef TARGET_TRACE_PTRACE_STOP_H
#define TARGET_TRACE_PTRACE_STOP_H

#include "target/tasks.h"
#include "target/trace/tracee.h"

struct hold;

/* These belong in the body of a `tracing_run`, whose end lets the threads go. */
struct hold *hold_running(struct process *process, GError **error);
/* For a process whose only thread we have halted already. */
struct hold *hold_halted(struct process *process, const struct tracee *tracee, GError **error);
/* Returns the seconds since the first thread was stopped. */
double hold_end(struct hold *hold);

/* NULL unless the process is being held. */
struct hold *process_hold(struct process *process);

/* The process's mappings when the hold began. */
const GArray *hold_mappings(const struct hold *hold);
pid_t hold_pid(const struct hold *hold);
/* A thread that lives, for paths in /proc: the first one may have ended. */
pid_t hold_tid(const struct hold *hold);

/* These run on one of its threads, and give the result or a negative error number. */
long hold_syscall(struct hold *hold, long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d,
		  uint64_t e, uint64_t f);
long hold_call(struct hold *hold, uint64_t function, uint64_t stack_top);
/* The address of a copy of a short text, good until the next one; or 0. */
uint64_t hold_text(struct hold *hold, const char *text);

/* For a program that has yet to start: see machine_provide_thread_pointer. */
void hold_provide_thread_pointer(struct hold *hold, uint64_t zero);

bool hold_read(const struct hold *hold, uint64_t address, void *bytes, size_t size);
/* To memory that the process may write to itself. */
bool hold_write(const struct hold *hold, uint64_t address, const void *bytes, size_t size);

/* Stops the thread of `hold_tid`. */
bool hold_one(struct hold *hold);
/* Stops every thread, but those asleep in a transfer that a stop would cut short. */
bool hold_all(struct hold *hold, GError **error);
/* Whether `hold_all` has left no thread out. */
bool hold_has_all(const struct hold *hold);
/* How many of the stopped threads stand in this range of code. */
unsigned hold_count_in(const struct hold *hold, uint64_t start, uint64_t end);
/* After `hold_all`: lets the threads that stand in this range, or in an earlier one, leave it. */
bool hold_move_out(struct hold *hold, uint64_t start, uint64_t end, GError **error);

#endif
