/* Seizes a process with ptrace for a moment. Its threads stop only when an operation needs it. */
#ifndef TARGET_TRACE_PTRACE_STOP_H
#define TARGET_TRACE_PTRACE_STOP_H

#include "target/tasks.h"
#include "target/trace/tracee.h"

struct ptrace_stop;

/* These belong in the body of a `tracing_run`, whose end lets the threads go. */
struct ptrace_stop *ptrace_stop_running(struct process *process, GError **error);
/* For a process whose only thread we have halted already. */
struct ptrace_stop *ptrace_stop_halted(struct process *process, const struct tracee *tracee,
				       GError **error);
/* Returns the seconds since the first thread was stopped. */
double ptrace_stop_end(struct ptrace_stop *stopped);

/* NULL unless the process is seized. */
struct ptrace_stop *process_stop(struct process *process);

/* The process's mappings when it was seized. */
const GArray *ptrace_stop_mappings(const struct ptrace_stop *stopped);
pid_t ptrace_stop_pid(const struct ptrace_stop *stopped);
/* A thread that lives, for paths in /proc: the first one may have ended. */
pid_t ptrace_stop_tid(const struct ptrace_stop *stopped);

/* These run on one of its threads, and give the result or a negative error number. */
long ptrace_stop_syscall(struct ptrace_stop *stopped, long number, uint64_t a, uint64_t b,
			 uint64_t c, uint64_t d, uint64_t e, uint64_t f);
long ptrace_stop_call(struct ptrace_stop *stopped, uint64_t function, uint64_t stack_top);
/* The address of a copy of a short text, good until the next one; or 0. */
uint64_t ptrace_stop_text(struct ptrace_stop *stopped, const char *text);

/* For a program that has yet to start: see registers_provide_thread_pointer. */
void ptrace_stop_provide_thread_pointer(struct ptrace_stop *stopped, uint64_t zero);

bool ptrace_stop_read(const struct ptrace_stop *stopped, uint64_t address, void *bytes,
		      size_t size);
/* To memory that the process may write to itself. */
bool ptrace_stop_write(const struct ptrace_stop *stopped, uint64_t address, const void *bytes,
		       size_t size);

/* Stops the thread of `ptrace_stop_tid`. */
bool ptrace_stop_one(struct ptrace_stop *stopped);
/* Stops every thread, but those asleep in a transfer that a stop would cut short. */
bool ptrace_stop_all(struct ptrace_stop *stopped, GError **error);
/* Whether `ptrace_stop_all` has left no thread out. */
bool ptrace_stop_has_all(const struct ptrace_stop *stopped);
/* How many of the stopped threads stand in this range of code. */
unsigned ptrace_stop_count_in(const struct ptrace_stop *stopped, uint64_t start, uint64_t end);
/* After `ptrace_stop_all`: lets the threads that stand in this range, or in an earlier one, leave
 * it. */
bool ptrace_stop_move_out(struct ptrace_stop *stopped, uint64_t start, uint64_t end,
			  GError **error);

#endif
